package rayspec

import (
	"cmp"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// IngressOptions gives the options under either spelling, or empty ones.
func IngressOptions(spec *rayv1.RayClusterSpec) rayv1.IngressOptions {
	return *cmp.Or(spec.HeadGroupSpec.IngressOptions, spec.HeadGroupSpec.IngressConfig, &rayv1.IngressOptions{})
}

// IngressEnabled reports whether the dashboard is to be exposed.
func IngressEnabled(spec *rayv1.RayClusterSpec) bool {
	return ptr.Deref(spec.HeadGroupSpec.EnableIngress, false)
}

// Restricts gives the directions of traffic that spec.networkPolicy restricts.
func Restricts(spec *rayv1.RayClusterSpec) (ingress, egress bool) {
	policy := spec.NetworkPolicy
	if policy == nil {
		return false, false
	}
	ingress = policy.Mode != rayv1.NetworkPolicyDenyAllEgress
	egress = policy.Mode != rayv1.NetworkPolicyDenyAllIngress
	return ingress, egress
}

// NetworkRules is the traffic that the user allows for a group, in a spec that has a networkPolicy.
func (g Group) NetworkRules(spec *rayv1.RayClusterSpec) rayv1.NetworkPolicyRules {
	if g.IsHead() {
		return ptr.Deref(spec.NetworkPolicy.Head, rayv1.NetworkPolicyRules{})
	}
	for _, own := range spec.NetworkPolicy.WorkerGroups {
		if own.GroupName == g.Name {
			return own.NetworkPolicyRules
		}
	}
	return ptr.Deref(spec.NetworkPolicy.Worker, rayv1.NetworkPolicyRules{})
}
