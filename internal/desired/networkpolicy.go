package desired

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

type (
	peer        = networkingv1.NetworkPolicyPeer
	port        = networkingv1.NetworkPolicyPort
	ingressRule = networkingv1.NetworkPolicyIngressRule
	egressRule  = networkingv1.NetworkPolicyEgressRule
)

const (
	dnsPort          = 53
	openShiftDNSPort = 5353
)

// NetworkPolicy builds a group's policy: the cluster's own traffic, the user's rules, and then what
// Ray cannot run without. apiServers are the addresses behind the Service "kubernetes".
func (b Builder) NetworkPolicy(group rayspec.Group, apiServers []netip.AddrPort) *networkingv1.NetworkPolicy {
	policy := &networkingv1.NetworkPolicy{ObjectMeta: b.base(b.networkPolicyName(group))}
	policy.Labels[rayv1.LabelGroup] = group.Name
	spec := &policy.Spec
	spec.PodSelector.MatchLabels = b.groupSelector(group)

	own := new(group.NetworkRules(&b.Cluster.Spec)).DeepCopy()
	ingress, egress := rayspec.Restricts(&b.Cluster.Spec)
	if ingress {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeIngress)
		b.resolveServeNames(group, own.IngressRules)
		spec.Ingress = b.ingressRules(group, own.IngressRules)
	}
	if egress {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		spec.Egress = b.egressRules(group, own.EgressRules, apiServers)
	}

	// Without the API server's default, the stored policy would always look changed.
	for _, rule := range spec.Ingress {
		defaultToTCP(rule.Ports)
	}
	for _, rule := range spec.Egress {
		defaultToTCP(rule.Ports)
	}
	return policy
}

// resolveServeNames gives the names of Serve's ports their numbers. A name alone matches only a pod that declares it.
func (b Builder) resolveServeNames(group rayspec.Group, rules []ingressRule) {
	for _, rule := range rules {
		for _, listed := range rule.Ports {
			if listed.Port == nil {
				continue
			}
			if number := b.serveNumber(group, listed.Port.StrVal); number != 0 {
				*listed.Port = intstr.FromInt32(number)
			}
		}
	}
}

func (b Builder) ingressRules(group rayspec.Group, own []ingressRule) []ingressRule {
	fromCluster := []ingressRule{{From: b.clusterPeers()}}
	return slices.Concat(fromCluster, b.submitterRule(group), own, b.operatorRule(group), b.recorderRule(group))
}

func (b Builder) egressRules(group rayspec.Group, own []egressRule, apiServers []netip.AddrPort) []egressRule {
	rules := append([]egressRule{{To: b.clusterPeers()}}, own...)
	if !namesPort(own, dnsPort, openShiftDNSPort) {
		rules = append(rules, b.dnsRule())
	}
	if b.NeedsAPIServer(group) {
		for _, server := range apiServers {
			rules = append(rules, egressRule{
				To:    []peer{oneAddress(server.Addr())},
				Ports: []port{portOf(corev1.ProtocolTCP, int32(server.Port()))},
			})
		}
	}
	return rules
}

func (b Builder) clusterPeers() []peer {
	return []peer{podsLabelled(map[string]string{rayv1.LabelCluster: b.Cluster.Name})}
}

// NeedsAPIServer reports whether Ray calls Kubernetes from the group's pods.
func (b Builder) NeedsAPIServer(group rayspec.Group) bool {
	runsAutoscaler := group.IsHead() && rayspec.Autoscaling(&b.Cluster.Spec)
	return runsAutoscaler || b.Posture.KubernetesTokens
}

// MayReachAPIServer reports whether any of the user's own rules could be meant for the API server.
func (b Builder) MayReachAPIServer(group rayspec.Group) bool {
	rules := group.NetworkRules(&b.Cluster.Spec).EgressRules
	opensEveryPort := slices.ContainsFunc(rules, func(rule egressRule) bool { return len(rule.Ports) == 0 })
	return opensEveryPort || namesPort(rules, 443, 6443, 8443)
}

// submitterRule lets the submitter of the RayJob that owns the cluster reach the dashboard.
func (b Builder) submitterRule(group rayspec.Group) []ingressRule {
	submitter := b.submitterLabels()
	if !group.IsHead() || submitter == nil {
		return nil
	}
	return []ingressRule{{
		From:  []peer{podsLabelled(submitter)},
		Ports: []port{portOf(corev1.ProtocolTCP, group.Port(rayspec.DashboardPort))},
	}}
}

// submitterLabels is nil for a cluster that has no submitter pod. A pool's cluster admits one before it knows its job,
// since a policy takes time to come into force.
func (b Builder) submitterLabels() map[string]string {
	if FromPool(b.Cluster) {
		return map[string]string{rayv1.LabelSubmitsTo: b.Cluster.Name}
	}
	job := b.owningJob()
	if job == "" || b.Cluster.Labels[rayv1.LabelSubmissionMode] != string(rayv1.K8sJobMode) {
		return nil
	}
	return originLabels(rayv1.KindRayJob, job)
}

// operatorRule lets the operator ask the dashboard about jobs, and probe a RayService's head.
func (b Builder) operatorRule(group rayspec.Group) []ingressRule {
	if !group.IsHead() || b.Config.OwnNamespace == "" {
		return nil
	}
	operator := podsLabelled(map[string]string{rayv1.LabelOperator: "true"})
	operator.NamespaceSelector = inNamespace(b.Config.OwnNamespace)
	ports := []port{portOf(corev1.ProtocolTCP, b.DashboardPodPort())}
	if b.servesRayService() {
		ports = append(ports, portOf(corev1.ProtocolTCP, ServePort(b.Cluster, group)))
	}
	return []ingressRule{{From: []peer{operator}, Ports: ports}}
}

// recorderRule lets the history's recorder ask the dashboard, and read each pod's logs from its agent.
func (b Builder) recorderRule(group rayspec.Group) []ingressRule {
	if !b.Config.History || b.Config.OwnNamespace == "" {
		return nil
	}
	var ports []port
	if group.IsHead() {
		ports = append(ports, portOf(corev1.ProtocolTCP, b.DashboardPodPort()))
	}
	if agent, known := group.KnownPort(rayspec.AgentPort); known {
		ports = append(ports, portOf(corev1.ProtocolTCP, agent))
	}
	if len(ports) == 0 {
		return nil // a rule without ports would open them all
	}
	recorder := podsLabelled(map[string]string{rayv1.LabelRecorder: "true"})
	recorder.NamespaceSelector = inNamespace(b.Config.OwnNamespace)
	return []ingressRule{{From: []peer{recorder}, Ports: ports}}
}

func inNamespace(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: name}}
}

// dnsRule allows the cluster's DNS wherever it runs, but not port 53 at large, which would be a way out.
func (b Builder) dnsRule() egressRule {
	rule := egressRule{To: []peer{
		{NamespaceSelector: inNamespace(metav1.NamespaceSystem)},
		{NamespaceSelector: inNamespace("openshift-dns")},
	}}
	for _, server := range b.Config.Nameservers {
		rule.To = append(rule.To, oneAddress(server))
	}
	for _, number := range []int32{dnsPort, openShiftDNSPort} {
		rule.Ports = append(rule.Ports, portOf(corev1.ProtocolUDP, number), portOf(corev1.ProtocolTCP, number))
	}
	return rule
}

// namesPort reports whether any rule lists one of the port numbers.
func namesPort(rules []egressRule, numbers ...int32) bool {
	for _, rule := range rules {
		for _, listed := range rule.Ports {
			if listed.Port != nil && slices.Contains(numbers, listed.Port.IntVal) {
				return true
			}
		}
	}
	return false
}

func podsLabelled(labels map[string]string) peer {
	return peer{PodSelector: &metav1.LabelSelector{MatchLabels: labels}}
}

func oneAddress(address netip.Addr) peer {
	return peer{IPBlock: &networkingv1.IPBlock{CIDR: netip.PrefixFrom(address, address.BitLen()).String()}}
}

func portOf(protocol corev1.Protocol, number int32) port {
	return port{Protocol: &protocol, Port: new(intstr.FromInt32(number))}
}

func defaultToTCP(ports []port) {
	for i := range ports {
		ports[i].Protocol = cmp.Or(ports[i].Protocol, new(corev1.ProtocolTCP))
	}
}
