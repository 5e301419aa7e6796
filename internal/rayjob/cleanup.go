package rayjob

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// longestLogPatience bounds how long a finished job's cluster waits for a submitter or a client to copy the log.
	longestLogPatience = 30 * time.Second
	// strandedPatience lets a submitter without a cluster end by itself, which keeps its log.
	strandedPatience = 45 * time.Second
)

// cleanUp lets a job stop that a deadline or spec.stop cut short, and plans the deletion that is due.
func (p *planner) cleanUp() {
	p.copyRecord()
	// A submitter that has not submitted yet must not do so now.
	p.deleteSubmitter = p.status.JobStatus == "" && p.submitterJobBusy()

	end := cmp.Or(p.status.EndTime, &metav1.Time{}).Time
	p.endStrandedSubmitter(end)

	p.planOutput()

	due, next := p.dueDeletion(end)
	p.alarm.At(next)
	if stoppedBeforeItRan(p.status) && due != rayv1.DeleteSelf {
		due = rayv1.DeleteCluster
	}
	due = p.sparingOutput(due)
	if !p.hasEffect(due) || p.status.SavingResult {
		return
	}

	stopDeadline := end.Add(stopPatience)
	if p.notSeenToStop() && p.now.Before(stopDeadline) {
		p.alarm.At(stopDeadline)
		return
	}
	// The submitter's log should be whole before the cluster goes.
	logDeadline := end.Add(p.logPatience())
	if later := p.followersDeadline(); later.After(logDeadline) {
		logDeadline = later
	}
	if ray.Ended(p.status.JobStatus) && p.submitterBusy() && p.now.Before(logDeadline) {
		p.awaitSubmitter(logDeadline)
		return
	}
	waiting := p.awaitLogReader(end)
	if !waiting {
		p.deletion = due
	}
}

// endStrandedSubmitter deletes a finished job's submitter whose pod runs on, although its cluster is gone.
func (p *planner) endStrandedSubmitter(end time.Time) {
	if p.submitter == nil || p.submitterJobEnd() != nil || !p.clusterIsGone() {
		return
	}
	patience := strandedPatience
	if rayspec.HasOwnSubmitter(p.spec) {
		patience = p.config.SubmitterGracePeriod
	}
	waiting := p.alarm.Await(end.Add(patience), p.now)
	if !waiting {
		p.deleteSubmitter = true
	}
}

// dueDeletion gives the strongest policy whose time has come, and the time of the next rule. Either can be zero.
func (p *planner) dueDeletion(end time.Time) (rayv1.DeletionPolicyType, time.Time) {
	var strongest rayv1.DeletionPolicyType
	var later alarm.Alarm
	for _, rule := range p.deletionRules() {
		at := end.Add(time.Duration(rule.Condition.TTLSeconds) * time.Second)
		if p.now.Before(at) {
			later.At(at)
		} else if rayspec.Strength(rule.Policy) > rayspec.Strength(strongest) {
			strongest = rule.Policy
		}
	}
	return strongest, later.Next
}

// hasEffect reports whether a policy has anything left to delete. A shared cluster is never touched.
func (s *snapshot) hasEffect(policy rayv1.DeletionPolicyType) bool {
	switch policy {
	case rayv1.DeleteSelf:
		return true
	case rayv1.DeleteCluster:
		return s.ownsCluster()
	case rayv1.DeleteWorkers:
		// The autoscaler allows no suspended group, and only a pooled job can ask for both.
		if !s.ownsCluster() || rayspec.Autoscaling(&s.cluster.Spec) {
			return false
		}
		active := func(group rayspec.Group) bool { return !group.Suspended() }
		return slices.ContainsFunc(rayspec.Workers(&s.cluster.Spec), active)
	}
	return false
}

// logPatience is short for the operator's own submitter, and nothing for the user's, which conclude has waited for.
func (p *planner) logPatience() time.Duration {
	if rayspec.HasOwnSubmitter(p.spec) {
		return 0
	}
	return min(p.config.SubmitterGracePeriod, longestLogPatience)
}

// deletionRules puts all three ways of asking for deletion as the rules that match the job's outcome.
func (p *planner) deletionRules() []rayv1.DeletionRule {
	strategy := ptr.Deref(p.spec.DeletionStrategy, rayv1.DeletionStrategy{})
	if len(strategy.DeletionRules) > 0 {
		return matchingRules(strategy.DeletionRules, p.status)
	}

	legacy := strategy.OnFailure
	if p.status.JobStatus == rayv1.RayJobSucceeded {
		legacy = strategy.OnSuccess
	}
	rule := rayv1.DeletionRule{Condition: rayv1.DeletionCondition{TTLSeconds: p.spec.TTLSecondsAfterFinished}}
	switch {
	case legacy != nil:
		rule.Policy = ptr.Deref(legacy.Policy, rayv1.DeleteNone)
	case !p.spec.ShutdownAfterJobFinishes && p.status.Pool == nil:
		return nil
	case p.spec.ShutdownAfterJobFinishes && (p.config.DeleteFinishedRayJobs || p.config.DeleteRayJobAfterJobFinishes):
		rule.Policy = rayv1.DeleteSelf
	default:
		rule.Policy = rayv1.DeleteCluster
	}
	return []rayv1.DeletionRule{rule}
}

func matchingRules(rules []rayv1.DeletionRule, status *rayv1.RayJobStatus) []rayv1.DeletionRule {
	var matching []rayv1.DeletionRule
	for _, rule := range rules {
		byVerdict := ptr.Equal(rule.Condition.JobStatus, &status.JobStatus)
		byStage := ptr.Equal(rule.Condition.JobDeploymentStatus, &status.JobDeploymentStatus)
		if byVerdict || byStage {
			matching = append(matching, rule)
		}
	}
	return matching
}
