package desired

import (
	"math"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// DisruptionBudget builds a group's PodDisruptionBudget, or is nil if it has none. It counts in minAvailable,
// the only form that Kubernetes can work out for an owner without a scale subresource.
func (b Builder) DisruptionBudget(group rayspec.Group) *policyv1.PodDisruptionBudget {
	// A service's hold shares the head's one budget, because Kubernetes never evicts a pod that has two.
	if group.IsHead() && rayspec.HeadHeld(b.Cluster) {
		return b.budgetOf(group, 1)
	}

	spec := &b.Cluster.Spec
	if spec.DisruptionBudget == nil {
		return nil
	}
	mayBeEvicted := group.WantedPods() - group.LeastAvailable(spec)
	least := min(max(b.ExpectedPods(group)-mayBeEvicted, 0), math.MaxInt32)
	if group.IsHead() && least == 0 {
		return nil
	}
	return b.budgetOf(group, int32(least))
}

func (b Builder) budgetOf(group rayspec.Group, least int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: b.base(b.budgetName(group)),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:     &metav1.LabelSelector{MatchLabels: b.groupSelector(group)},
			MinAvailable: new(intstr.FromInt32(least)),
			// A pod that does no work should not hold up a node's drain.
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}
