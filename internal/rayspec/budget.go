package rayspec

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

type rounding bool

const (
	roundUp   rounding = true
	roundDown rounding = false
)

// scaled turns a number or a percentage of total into a number between 0 and total.
func scaled(amount *intstr.IntOrString, fallback int32, total int, round rounding) int {
	given := ptr.Deref(amount, intstr.FromInt32(fallback))
	value, _ := intstr.GetScaledValueFromIntOrPercent(&given, total, round == roundUp) // validation has read it
	return min(max(value, 0), total)
}

// UpgradeType is upgradeStrategy.type, or empty.
func UpgradeType(spec *rayv1.RayClusterSpec) rayv1.RayClusterUpgradeType {
	if spec.UpgradeStrategy == nil {
		return ""
	}
	return ptr.Deref(spec.UpgradeStrategy.Type, "")
}

// RollingBudget gives the replicas that a rolling update may lack, and add, in a group that wants so many.
// They are never both 0.
func RollingBudget(spec *rayv1.RayClusterSpec, replicas int) (unavailable, surge int) {
	strategy := ptr.Deref(spec.UpgradeStrategy, rayv1.RayClusterUpgradeStrategy{})
	// The autoscaler writes the number of pods that it sees into replicas, so a surge would stay.
	// Kueue has reserved no quota for a surge, and keeps it gated where it places pods by topology.
	if !Autoscaling(spec) && !AdmittedByKueue(spec) {
		surge = scaled(strategy.MaxSurge, 0, replicas, roundUp)
	}
	unavailable = scaled(strategy.MaxUnavailable, 1, replicas, roundDown)
	if surge == 0 {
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
	return g.WantedPods() - scaled(allowed, 1, g.WantedPods(), roundUp)
}
