package rayspec

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func scaled(amount *intstr.IntOrString, fallback int32, total int, roundUp bool) int {
	value, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(amount, new(intstr.FromInt32(fallback))), total, roundUp) // the validator has read it
	return min(max(value, 0), total)
}

// RollingBudget gives the replicas that a rolling update may lack, and add, in a group that wants so many. They are never both 0.
func RollingBudget(spec *rayv1.RayClusterSpec, replicas int) (unavailable, surge int) {
	strategy := ptr.Deref(spec.UpgradeStrategy, rayv1.RayClusterUpgradeStrategy{})
	// The autoscaler writes the number of pods that it sees into replicas, so a surge would stay.
	if !Autoscaling(spec) {
		surge = scaled(strategy.MaxSurge, 0, replicas, true)
	}
	if unavailable = scaled(strategy.MaxUnavailable, 1, replicas, false); surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return unavailable, surge
}

// LeastAvailable is how many of a group's pods evictions must leave ready, in a spec that has a disruptionBudget.
func (g Group) LeastAvailable(spec *rayv1.RayClusterSpec) int {
	budget := spec.DisruptionBudget
	if g.IsHead() {
		if ptr.Deref(budget.ProtectHead, true) {
			return 1
		}
		return 0
	}
	allowed := budget.MaxUnavailable
	for _, own := range budget.WorkerGroups {
		if own.GroupName == g.Name {
			allowed = &own.MaxUnavailable
		}
	}
	return g.WantedPods() - scaled(allowed, 1, g.WantedPods(), true)
}
