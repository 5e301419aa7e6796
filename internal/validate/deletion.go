package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (c jobChecker) deletionStrategy() {
	strategy := c.job.DeletionStrategy
	if strategy == nil {
		return
	}
	path := c.path.Child("deletionStrategy")
	c.requireGate(path, config.GateJobDeletionPolicy)

	if len(strategy.DeletionRules) > 0 {
		c.deletionRules(path.Child("deletionRules"), strategy.DeletionRules)
		return
	}
	c.policyForOutcome(path.Child("onSuccess", "policy"), strategy.OnSuccess)
	c.policyForOutcome(path.Child("onFailure", "policy"), strategy.OnFailure)
}

// policyForOutcome checks onSuccess or onFailure, which are the older way to write a strategy.
func (c jobChecker) policyForOutcome(path *field.Path, outcome *rayv1.DeletionPolicy) {
	var policy rayv1.DeletionPolicyType
	if outcome != nil {
		policy = ptr.Deref(outcome.Policy, "")
	}

	if policy == "" {
		c.Faults.add(path, "is missing: set it, or use deletionRules")
	}
	if policy == rayv1.DeleteNone && c.job.ShutdownAfterJobFinishes {
		c.Faults.add(path, "DeleteNone contradicts shutdownAfterJobFinishes: remove one of the two")
	}
	c.deletionPolicy(path, policy)
}

func (c jobChecker) deletionRules(path *field.Path, rules []rayv1.DeletionRule) {
	if c.job.ShutdownAfterJobFinishes {
		c.fault("shutdownAfterJobFinishes", "cannot be used with deletionRules: remove it")
	}

	for i, rule := range rules {
		c.deletionPolicy(path.Index(i), rule.Policy)
		if slices.ContainsFunc(rules[:i], func(earlier rayv1.DeletionRule) bool { return clash(rule, earlier) }) {
			c.Faults.add(path.Index(i), "clashes with an earlier rule for the same status: "+
				"use each policy once, with ttlSeconds in the order DeleteWorkers, DeleteCluster, DeleteSelf")
		}
	}
}

func (c jobChecker) deletionPolicy(path *field.Path, policy rayv1.DeletionPolicyType) {
	changesCluster := policy == rayv1.DeleteCluster || policy == rayv1.DeleteWorkers
	if changesCluster && rayspec.SharesCluster(c.job) {
		c.Faults.add(path, "a job may not change a cluster that it chose with clusterSelector: use DeleteSelf or DeleteNone")
	}

	autoscaling := c.job.RayClusterSpec != nil && rayspec.Autoscaling(c.job.RayClusterSpec)
	if policy == rayv1.DeleteWorkers && autoscaling {
		c.Faults.add(path,
			"DeleteWorkers cannot be used with the autoscaler, which removes idle workers itself: use another policy")
	}
}

// clash reports whether two rules for one status repeat a policy, or have the stronger deletion come first.
func clash(a, b rayv1.DeletionRule) bool {
	sameStatus := ptr.Equal(a.Condition.JobStatus, b.Condition.JobStatus) &&
		ptr.Equal(a.Condition.JobDeploymentStatus, b.Condition.JobDeploymentStatus)
	if !sameStatus {
		return false
	}
	if a.Policy == b.Policy {
		return true
	}

	weaker, stronger := a, b
	if rayspec.Strength(a.Policy) > rayspec.Strength(b.Policy) {
		weaker, stronger = b, a
	}
	return weaker.Policy != rayv1.DeleteNone && weaker.Condition.TTLSeconds > stronger.Condition.TTLSeconds
}
