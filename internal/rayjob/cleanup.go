package rayjob

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// cleanUp stops a job that a deadline cut short, and applies the deletion that is due.
func (p *planner) cleanUp() {
	end := cmp.Or(p.status.EndTime, &metav1.Time{}).Time
	p.copyRecord()
	// A submitter that has not submitted yet must not do so now.
	p.deleteSubmitter = p.status.JobStatus == "" && p.submitter != nil && p.submitterEnd() == nil
	var due rayv1.DeletionPolicyType
	for _, rule := range p.deletionRules() {
		if p.passed(end.Add(time.Duration(rule.Condition.TTLSeconds)*time.Second)) && rayspec.Strength(rule.Policy) > rayspec.Strength(due) {
			due = rule.Policy
		}
	}
	if due == "" || !p.stopped(end) || due != rayv1.DeleteSelf && !p.ownsCluster() {
		return
	}
	// The submitter's log should be whole before the cluster goes.
	if ray.Ended(p.status.JobStatus) && p.submitterBusy() && !p.passed(end.Add(p.logPatience())) {
		return
	}
	if due != rayv1.DeleteWorkers || slices.ContainsFunc(rayspec.Workers(&p.cluster.Spec), func(g rayspec.Group) bool { return !g.Suspended() }) {
		p.delete = due
	}
}

// logPatience is short for the operator's own submitter, and nothing for the user's, which conclude has waited for.
func (p *planner) logPatience() time.Duration {
	if rayspec.HasOwnSubmitter(p.spec) {
		return 0
	}
	return min(p.config.SubmitterGracePeriod, 30*time.Second)
}

// deletionRules puts all three ways of asking for deletion as the rules that match the job's outcome.
func (p *planner) deletionRules() []rayv1.DeletionRule {
	strategy := ptr.Deref(p.spec.DeletionStrategy, rayv1.DeletionStrategy{})
	if len(strategy.DeletionRules) > 0 {
		return slices.DeleteFunc(slices.Clone(strategy.DeletionRules), func(rule rayv1.DeletionRule) bool {
			return !ptr.Equal(rule.Condition.JobStatus, &p.status.JobStatus) && !ptr.Equal(rule.Condition.JobDeploymentStatus, &p.status.JobDeploymentStatus)
		})
	}
	rule := rayv1.DeletionRule{Condition: rayv1.DeletionCondition{TTLSeconds: p.spec.TTLSecondsAfterFinished}}
	legacy := strategy.OnFailure
	if p.status.JobStatus == rayv1.RayJobSucceeded {
		legacy = strategy.OnSuccess
	}
	switch {
	case legacy != nil:
		rule.Policy = ptr.Deref(legacy.Policy, rayv1.DeleteNone)
	case !p.spec.ShutdownAfterJobFinishes:
		return nil
	case p.config.DeleteFinishedRayJobs || p.config.DeleteRayJobAfterJobFinishes:
		rule.Policy = rayv1.DeleteSelf
	default:
		rule.Policy = rayv1.DeleteCluster
	}
	return []rayv1.DeletionRule{rule}
}
