package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const (
	dnsPort = 53
	// openShiftDNSPort is where OpenShift's DNS pods listen.
	openShiftDNSPort = 5353
)

// checkDNSPolicies reports the first pod whose network policies cut it off from DNS.
func (v *visit) checkDNSPolicies(ctx context.Context, cluster *rayv1.RayCluster, pods []corev1.Pod) {
	var policies networkingv1.NetworkPolicyList
	v.list(ctx, "network policies", &policies)

	for i := range pods {
		blocking := policiesBlockingDNS(policies.Items, &pods[i])
		if len(blocking) == 0 {
			continue
		}
		const format = "NetworkPolicy %s restricts the egress of pod %s, and no rule allows DNS."
		v.add(Finding{
			Cause:   DNSBlocked,
			Where:   kindAndName(cluster),
			Problem: fmt.Sprintf(format, strings.Join(blocking, ", "), pods[i].Name),
		})
		return
	}
}

// policiesBlockingDNS names the policies that restrict a pod's egress, unless one of them may allow DNS.
func policiesBlockingDNS(policies []networkingv1.NetworkPolicy, pod *corev1.Pod) []string {
	if pod.Spec.HostNetwork {
		return nil
	}

	var names []string
	for i := range policies {
		policy := &policies[i]
		if !restrictsEgress(policy, pod) {
			continue
		}
		if slices.ContainsFunc(policy.Spec.Egress, mayAllowDNS) {
			return nil
		}
		names = append(names, policy.Name)
	}
	return names
}

func restrictsEgress(policy *networkingv1.NetworkPolicy, pod *corev1.Pod) bool {
	if !slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

// mayAllowDNS errs towards yes: it does not know where the cluster's DNS runs, only that this is another namespace.
func mayAllowDNS(rule networkingv1.NetworkPolicyEgressRule) bool {
	reachesOut := len(rule.To) == 0 || slices.ContainsFunc(rule.To, leavesNamespace)
	opensPort := len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, mayBeDNSPort)
	return reachesOut && opensPort
}

func leavesNamespace(peer networkingv1.NetworkPolicyPeer) bool {
	return peer.NamespaceSelector != nil || peer.IPBlock != nil
}

func mayBeDNSPort(port networkingv1.NetworkPolicyPort) bool {
	if ptr.Deref(port.Protocol, corev1.ProtocolTCP) != corev1.ProtocolUDP {
		return false
	}
	if port.Port == nil || port.Port.StrVal != "" {
		return true // the rule is for every port, or for a name that may stand for any
	}

	first := port.Port.IntVal
	last := ptr.Deref(port.EndPort, first)
	coversDNS := first <= dnsPort && dnsPort <= last
	return coversDNS || first == openShiftDNSPort
}
