package validate

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// owner is the kind that made the cluster and governs its life, or empty.
func (c *checker) owner() string {
	if origin := c.cluster.Labels[rayv1.LabelOriginKind]; origin == rayv1.KindRayJob || origin == rayv1.KindRayService {
		return origin
	}
	return ""
}

// amount checks a number or percentage, and gives it as of a hundred.
func (c *checker) amount(path *field.Path, amount *intstr.IntOrString, fallback int) int {
	if amount == nil {
		return fallback
	}
	value, err := intstr.GetScaledValueFromIntOrPercent(amount, 100, true)
	if err != nil || value < 0 || amount.Type == intstr.String && value > 100 {
		c.Faults.add(path, "must be a number from 0, or a percentage such as 25%%")
		return 1
	}
	return value
}

func (c *checker) upgradeStrategy() {
	path, kind := specPath.Child("upgradeStrategy"), rayspec.UpgradeType(c.spec)
	oneOf(c, path.Child("type"), kind, rayv1.RayClusterUpgradeRecreate, rayv1.RayClusterUpgradeRolling, rayv1.RayClusterUpgradeNone)
	if kind != "" && c.owner() != "" {
		c.Faults.add(path.Child("type"), "cannot be set on the cluster of a %s, which manages upgrades itself: remove it", c.owner())
	}
	strategy := ptr.Deref(c.spec.UpgradeStrategy, rayv1.RayClusterUpgradeStrategy{})
	unavailable, surge := c.amount(path.Child("maxUnavailable"), strategy.MaxUnavailable, 1), c.amount(path.Child("maxSurge"), strategy.MaxSurge, 0)
	switch autoscaling := rayspec.Autoscaling(c.spec); {
	case kind != rayv1.RayClusterUpgradeRolling:
		if strategy.MaxUnavailable != nil || strategy.MaxSurge != nil {
			c.Warnings.add(path, "maxUnavailable and maxSurge have no effect: set type to RollingUpdate")
		}
	case unavailable == 0 && (surge == 0 || autoscaling):
		c.Faults.add(path.Child("maxUnavailable"), "is 0 and there is no surge, so no pod could be replaced: use 1 or more")
	case surge > 0 && autoscaling:
		c.Warnings.add(path.Child("maxSurge"), "is taken as 0, because the autoscaler would keep the extra pods: remove it")
	}
	for _, group := range rayspec.Workers(c.spec) {
		if ptr.Deref(group.Worker.DrainTimeoutSeconds, 0) < 0 {
			c.Faults.add(group.Path.Child("drainTimeoutSeconds"), "is negative: use 0 or more")
		}
		if hooks := group.RayContainer().Lifecycle; group.DrainSeconds() > 0 && hooks != nil && hooks.PreStop != nil && hooks.PreStop.Exec == nil {
			c.Faults.add(group.Path.Child("drainTimeoutSeconds"), "needs the Ray container's preStop hook, which it can share only with an exec command: rewrite or remove yours")
		}
	}
}

func (c *checker) disruptionBudget() {
	budget, path := c.spec.DisruptionBudget, specPath.Child("disruptionBudget")
	if budget == nil {
		return
	}
	c.amount(path.Child("maxUnavailable"), budget.MaxUnavailable, 1)
	for i, own := range budget.WorkerGroups {
		at := path.Child("workerGroups").Index(i)
		c.amount(at.Child("maxUnavailable"), &own.MaxUnavailable, 1)
		if !slices.ContainsFunc(c.spec.WorkerGroupSpecs, func(group rayv1.WorkerGroupSpec) bool { return group.GroupName == own.GroupName }) {
			c.Warnings.add(at.Child("groupName"), "%q is no worker group: correct or remove it", own.GroupName)
		}
	}
}

func (c *checker) idlePolicy() {
	policy, path := c.spec.IdlePolicy, specPath.Child("idlePolicy")
	if policy == nil {
		return
	}
	oneOf(c, path.Child("action"), policy.Action, rayv1.IdleSuspend, rayv1.IdleDelete)
	if policy.After.Duration <= 0 {
		c.Faults.add(path.Child("after"), "must be a positive duration, such as 30m")
	}
	if c.owner() != "" {
		c.Faults.add(path, "cannot be set on the cluster of a %s, which decides when that ends: remove it", c.owner())
	}
}

func (c *checker) gang() {
	tier, set := c.cluster.Labels[desired.VolcanoHighestTier]
	if _, err := strconv.ParseInt(tier, 10, 32); set && err != nil && c.config.GangScheduler() == config.Volcano {
		c.Warnings.add(field.NewPath("metadata", "labels").Key(desired.VolcanoHighestTier), "is ignored: write it as a whole number")
	}
}
