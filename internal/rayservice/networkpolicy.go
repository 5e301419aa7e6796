package rayservice

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

// policyFor copies a policy without the rules of groups that a cluster lacks, which would make its spec invalid.
func policyFor(cluster *rayv1.RayClusterSpec, policy *rayv1.NetworkPolicyConfig) *rayv1.NetworkPolicyConfig {
	if policy == nil {
		return nil
	}
	fitted := policy.DeepCopy()
	fitted.WorkerGroups = slices.DeleteFunc(fitted.WorkerGroups, func(rules rayv1.WorkerGroupNetworkPolicyRules) bool {
		return findGroup(cluster, rules.GroupName) == nil
	})
	return fitted
}

// passOnPolicy gives a live spec the policy after, if that was edited or the spec has missed an edit.
func passOnPolicy(before, after *rayv1.NetworkPolicyConfig, live *rayv1.RayClusterSpec) {
	wanted := policyFor(live, after)
	edited := !equality.Semantic.DeepEqual(policyFor(live, before), wanted)
	if edited || differInEmptySelectorsOnly(live.NetworkPolicy, wanted) {
		live.NetworkPolicy = wanted
	}
}

// differInEmptySelectorsOnly finds an edit that an earlier release stored in the blueprint, and did not pass on.
func differInEmptySelectorsOnly(a, b *rayv1.NetworkPolicyConfig) bool {
	specA := &rayv1.RayClusterSpec{NetworkPolicy: a}
	specB := &rayv1.RayClusterSpec{NetworkPolicy: b}
	if a == nil || b == nil || slices.Equal(desired.EmptyFields(specA), desired.EmptyFields(specB)) {
		return false
	}
	return equality.Semantic.DeepEqual(desired.Meaning(specA), desired.Meaning(specB))
}
