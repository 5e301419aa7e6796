package validate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// owner is the kind that made the cluster and governs its life, or empty.
func (c *checker) owner() string {
	origin := c.cluster.Labels[rayv1.LabelOriginKind]
	if origin == rayv1.KindRayJob || origin == rayv1.KindRayService || origin == poolv1.KindRayClusterPool {
		return origin
	}
	return ""
}

// parsePodCount reads a number of pods or a percentage, which counts as that many of a hundred pods.
func parsePodCount(count *intstr.IntOrString) (value int, valid bool) {
	const roundUp = true
	value, err := intstr.GetScaledValueFromIntOrPercent(count, 100, roundUp)
	abovePercentRange := count.Type == intstr.String && value > 100
	return value, err == nil && value >= 0 && !abovePercentRange
}

// isZeroPods reports whether a count is given, is valid, and is 0 or 0%.
func isZeroPods(count *intstr.IntOrString) bool {
	if count == nil {
		return false
	}
	value, valid := parsePodCount(count)
	return valid && value == 0
}

func (c *checker) podCount(path *field.Path, count *intstr.IntOrString) {
	if count == nil {
		return
	}
	if _, valid := parsePodCount(count); !valid {
		c.Faults.add(path, "must be a number that is 0 or more, or a percentage such as 25%%")
	}
}

func (c *checker) upgradeStrategy() {
	path := specPath.Child("upgradeStrategy")
	upgradeType := rayspec.UpgradeType(c.spec)
	oneOf(c, path.Child("type"), upgradeType,
		rayv1.RayClusterUpgradeRecreate, rayv1.RayClusterUpgradeRolling, rayv1.RayClusterUpgradeNone)
	if upgradeType != "" && c.owner() != "" {
		c.Faults.add(path.Child("type"),
			"cannot be set on the cluster of a %s, which manages upgrades itself: remove it", c.owner())
	}

	strategy := ptr.Deref(c.spec.UpgradeStrategy, rayv1.RayClusterUpgradeStrategy{})
	c.podCount(path.Child("maxUnavailable"), strategy.MaxUnavailable)
	c.podCount(path.Child("maxSurge"), strategy.MaxSurge)

	if upgradeType == rayv1.RayClusterUpgradeRolling {
		c.rollingUpdate(path, strategy)
	} else if strategy.MaxUnavailable != nil || strategy.MaxSurge != nil {
		c.Warnings.add(path, "maxUnavailable and maxSurge have no effect: set type to RollingUpdate")
	}
}

func (c *checker) rollingUpdate(path *field.Path, strategy rayv1.RayClusterUpgradeStrategy) {
	asksForSurge := strategy.MaxSurge != nil && !isZeroPods(strategy.MaxSurge)
	autoscaling := rayspec.Autoscaling(c.spec)
	surges := asksForSurge && !autoscaling

	switch {
	case isZeroPods(strategy.MaxUnavailable) && !surges:
		c.Faults.add(path.Child("maxUnavailable"), "is 0 and there is no surge, so no pod could be replaced: use 1 or more")
	case asksForSurge && autoscaling:
		c.Warnings.add(path.Child("maxSurge"), "is taken as 0, because the autoscaler would keep the extra pods: remove it")
	case asksForSurge && c.underKueue():
		c.Warnings.add(path.Child("maxSurge"), "is taken as 0, and maxUnavailable as 1 or more, "+
			"because Kueue reserves no quota for extra pods: remove it")
	}
}

func (c *checker) drains() {
	c.drainAnnotation(rayspec.Head(c.spec))
	for _, group := range rayspec.Workers(c.spec) {
		c.drainAnnotation(group)
		path := group.Path.Child("drainTimeoutSeconds")
		if ptr.Deref(group.Worker.DrainTimeoutSeconds, 0) < 0 {
			c.Faults.add(path, isNegative)
		}
		if _, annotated := group.AnnotatedDrain(); annotated {
			path = drainAnnotationPath(group)
		}

		if group.DrainSeconds() > 0 && hasOtherHookThanExec(group.RayContainer()) {
			c.Faults.add(path, "needs the Ray container's preStop hook, and can share it only with an exec command: "+
				"rewrite your hook as one, or remove it")
		}
	}
}

func hasOtherHookThanExec(container *corev1.Container) bool {
	hooks := container.Lifecycle
	return hooks != nil && hooks.PreStop != nil && hooks.PreStop.Exec == nil
}

func (c *checker) disruptionBudget() {
	budget := c.spec.DisruptionBudget
	if budget == nil {
		return
	}

	path := specPath.Child("disruptionBudget")
	c.podCount(path.Child("maxUnavailable"), budget.MaxUnavailable)
	for i, entry := range budget.WorkerGroups {
		entryPath := path.Child("workerGroups").Index(i)
		c.podCount(entryPath.Child("maxUnavailable"), &entry.MaxUnavailable)
		if !c.hasWorkerGroup(entry.GroupName) {
			c.Warnings.add(entryPath.Child("groupName"), unknownGroup, entry.GroupName)
		}
	}
}

func (c *checker) idlePolicy() {
	policy := c.spec.IdlePolicy
	if policy == nil {
		return
	}

	path := specPath.Child("idlePolicy")
	oneOf(c, path.Child("action"), policy.Action, rayv1.IdleSuspend, rayv1.IdleDelete)
	if policy.After.Duration <= 0 {
		c.Faults.add(path.Child("after"), "must be a positive duration, such as 30m")
	}
	if c.owner() != "" {
		c.Faults.add(path, "cannot be set on the cluster of a %s, which decides when its cluster ends: remove it", c.owner())
	}
}

func (c *checker) nodeLossTimeout() {
	if ptr.Deref(c.spec.NodeLossTimeoutSeconds, 0) < 0 {
		c.Faults.add(specPath.Child("nodeLossTimeoutSeconds"), "must be 0 or more")
	}
}
