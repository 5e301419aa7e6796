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
	peer = networkingv1.NetworkPolicyPeer
	port = networkingv1.NetworkPolicyPort
)

const (
	dnsPort          = 53
	openShiftDNSPort = 5353
)

// NetworkPolicy builds a group's policy: the cluster's own traffic, the user's rules, and then what
// Ray cannot run without. apiServers are the addresses behind the Service "kubernetes".
func (b Builder) NetworkPolicy(group rayspec.Group, apiServers []netip.AddrPort) *networkingv1.NetworkPolicy {
	policy := &networkingv1.NetworkPolicy{ObjectMeta: b.base(b.Cluster.Name + "-head")}
	spec := &policy.Spec
	spec.PodSelector.MatchLabels = b.selector(group.NodeType())
	policy.Labels[rayv1.LabelGroup] = group.Name
	if !group.IsHead() {
		policy.Name = b.Cluster.Name + "-workers-" + group.Name
		spec.PodSelector.MatchLabels[rayv1.LabelGroup] = group.Name
	}

	own := new(group.NetworkRules(&b.Cluster.Spec)).DeepCopy()
	cluster := []peer{podsLabelled(map[string]string{rayv1.LabelCluster: b.Cluster.Name})}
	ingress, egress := rayspec.Restricts(&b.Cluster.Spec)
	if ingress {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeIngress)
		spec.Ingress = slices.Concat([]networkingv1.NetworkPolicyIngressRule{{From: cluster}}, b.submitterRule(group), own.IngressRules, b.operatorRule(group))
	}
	if egress {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		spec.Egress = append([]networkingv1.NetworkPolicyEgressRule{{To: cluster}}, own.EgressRules...)
		if !namesPort(own.EgressRules, dnsPort, openShiftDNSPort) {
			spec.Egress = append(spec.Egress, b.dnsRule())
		}
		if b.NeedsAPIServer(group) {
			for _, server := range apiServers {
				spec.Egress = append(spec.Egress, networkingv1.NetworkPolicyEgressRule{
					To: []peer{oneAddress(server.Addr())}, Ports: []port{portOf(corev1.ProtocolTCP, int32(server.Port()))},
				})
			}
		}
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

// NeedsAPIServer reports whether Ray calls Kubernetes from the group's pods.
func (b Builder) NeedsAPIServer(group rayspec.Group) bool {
	return b.Posture.KubernetesTokens || group.IsHead() && rayspec.Autoscaling(&b.Cluster.Spec)
}

// MayReachAPIServer reports whether any of the user's own rules could be meant for the API server.
func (b Builder) MayReachAPIServer(group rayspec.Group) bool {
	rules := group.NetworkRules(&b.Cluster.Spec).EgressRules
	return namesPort(rules, 443, 6443, 8443) || slices.ContainsFunc(rules, func(rule networkingv1.NetworkPolicyEgressRule) bool { return len(rule.Ports) == 0 })
}

// submitterRule lets the submitter of the RayJob that owns the cluster reach the dashboard.
func (b Builder) submitterRule(group rayspec.Group) []networkingv1.NetworkPolicyIngressRule {
	job := metav1.GetControllerOfNoCopy(b.Cluster)
	if !group.IsHead() || job == nil || job.Kind != rayv1.KindRayJob || b.Cluster.Labels[rayv1.LabelSubmissionMode] != string(rayv1.K8sJobMode) {
		return nil
	}
	return []networkingv1.NetworkPolicyIngressRule{{
		From:  []peer{podsLabelled(map[string]string{rayv1.LabelOriginName: job.Name, rayv1.LabelOriginKind: rayv1.KindRayJob})},
		Ports: []port{portOf(corev1.ProtocolTCP, group.Port(rayspec.DashboardPort))},
	}}
}

// operatorRule lets the operator ask the dashboard about jobs, and probe a RayService's head.
func (b Builder) operatorRule(group rayspec.Group) []networkingv1.NetworkPolicyIngressRule {
	if !group.IsHead() || b.Config.OwnNamespace == "" {
		return nil
	}
	operator := podsLabelled(map[string]string{rayv1.LabelOperator: "true"})
	operator.NamespaceSelector = inNamespace(b.Config.OwnNamespace)
	ports := []port{portOf(corev1.ProtocolTCP, b.DashboardPodPort())}
	if b.servesRayService() {
		ports = append(ports, portOf(corev1.ProtocolTCP, ServePort(group)))
	}
	return []networkingv1.NetworkPolicyIngressRule{{From: []peer{operator}, Ports: ports}}
}

func inNamespace(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: name}}
}

// dnsRule allows the cluster's DNS wherever it runs, but not port 53 at large, which would be a way out.
func (b Builder) dnsRule() networkingv1.NetworkPolicyEgressRule {
	rule := networkingv1.NetworkPolicyEgressRule{To: []peer{
		{NamespaceSelector: inNamespace(metav1.NamespaceSystem)}, {NamespaceSelector: inNamespace("openshift-dns")},
	}}
	for _, server := range b.Config.Nameservers {
		rule.To = append(rule.To, oneAddress(server))
	}
	for _, number := range []int32{dnsPort, openShiftDNSPort} {
		rule.Ports = append(rule.Ports, portOf(corev1.ProtocolUDP, number), portOf(corev1.ProtocolTCP, number))
	}
	return rule
}

func namesPort(rules []networkingv1.NetworkPolicyEgressRule, numbers ...int32) bool {
	return slices.ContainsFunc(rules, func(rule networkingv1.NetworkPolicyEgressRule) bool {
		return slices.ContainsFunc(rule.Ports, func(p port) bool { return p.Port != nil && slices.Contains(numbers, p.Port.IntVal) })
	})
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
