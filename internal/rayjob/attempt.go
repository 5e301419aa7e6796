package rayjob

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
)

const (
	// stopPatience is how long a stopped job may take to end, as for a checkpoint, before its cluster goes.
	stopPatience = 15 * time.Second

	// The delay between two attempts doubles from the first to the longest.
	firstAttemptDelay   = 2 * time.Second
	longestAttemptDelay = 5 * time.Minute
)

// beginAttempt stores an attempt's names. Nothing is created until they are stored, so a restart duplicates nothing.
func (p *planner) beginAttempt() {
	if p.spec.Stop {
		p.clearAttempt()
		p.stop()
		return
	}

	faults := validate.Job(p.job, p.config)
	if len(faults) > 0 {
		p.markInvalid(faults)
		return
	}

	p.clearAttempt()
	if p.spec.Suspend {
		p.status.JobDeploymentStatus = rayv1.JobSuspended
		return
	}

	p.status.JobDeploymentStatus = rayv1.JobInitializing
	p.status.Attempt = max(p.status.Attempt, *p.status.Failed) + 1
	p.status.StartTime = p.timestamp()
	p.status.RayClusterName = cmp.Or(p.spec.ClusterSelector[rayv1.LabelCluster], p.job.Name+"-"+p.clusterSuffix)
	if p.mode() != rayv1.InteractiveMode {
		p.status.JobID = cmp.Or(p.spec.JobID, p.job.Name+"-"+p.idSuffix)
	}
	if rayspec.UsesPool(p.spec) {
		p.joinQueue()
	}
}

// markInvalid holds a job that has not started, until its spec is corrected.
func (p *planner) markInvalid(faults validate.Findings) {
	p.clearAttempt()
	p.status.JobDeploymentStatus = rayv1.JobValidationFailed
	p.status.Reason = reasons.ValidationFailed
	p.status.Message = faults.String()
	p.status.StartTime = nil
}

// clearAttempt leaves in status only what outlasts an attempt.
func (p *planner) clearAttempt() {
	was := *p.status
	*p.status = rayv1.RayJobStatus{
		JobDeploymentStatus: was.JobDeploymentStatus,
		StartTime:           was.StartTime,
		Conditions:          was.Conditions,
		Attempt:             was.Attempt,
		Disrupted:           was.Disrupted,
		FailedAttempts:      was.FailedAttempts,
		ResourceSeconds:     was.ResourceSeconds,
		ResourceMeter:       was.ResourceMeter,
		Succeeded:           new(ptr.Deref(was.Succeeded, 0)),
		Failed:              new(ptr.Deref(was.Failed, 0)),
	}
}

// tearDown lets the job stop, and removes what the attempt made. It completes even if suspend is withdrawn.
func (p *planner) tearDown() {
	stage := p.status.JobDeploymentStatus
	p.waitFor(string(stage), "the operator is stopping the job and deleting its cluster")
	p.deleteSubmitter = p.submitter != nil

	stopDeadline := tearDownBegan(p.status).Add(stopPatience)
	if p.notSeenToStop() && p.now.Before(stopDeadline) {
		p.alarm.At(stopDeadline)
		return
	}
	if p.status.SavingResult {
		return // the poller's report, or the retry of a refused write, wakes the job
	}
	nextAttemptFollows := stage == rayv1.JobRetrying && !p.spec.Suspend && !p.spec.Stop
	if nextAttemptFollows && p.lostHeadSharesStorage() {
		p.delay = p.clusterDelay()
		return
	}
	if p.ownsCluster() {
		// A suspension does not wait, since another job may need the room.
		waiting := nextAttemptFollows && p.awaitLogReader(lastFailure(p.status))
		if !waiting {
			p.deletion = rayv1.DeleteCluster
		}
		return
	}
	if p.submitter != nil {
		return // the end of its deletion wakes the job
	}

	if stage == rayv1.JobSuspending {
		p.clearAttempt()
		p.status.JobDeploymentStatus = rayv1.JobSuspended
		return
	}
	p.retry()
}

// tearDownBegan is when the job was suspended, or its attempt failed.
func tearDownBegan(status *rayv1.RayJobStatus) time.Time {
	if suspended := meta.FindStatusCondition(status.Conditions, rayv1.ConditionJobSuspended); suspended != nil {
		return suspended.LastTransitionTime.Time
	}
	return lastFailure(status)
}

// lastFailure is when the latest attempt failed, or zero.
func lastFailure(status *rayv1.RayJobStatus) time.Time {
	attempts := status.FailedAttempts
	if len(attempts) == 0 {
		return time.Time{}
	}
	return attempts[len(attempts)-1].Time.Time
}

// retry begins the next attempt once the delay after the last one is over.
func (p *planner) retry() {
	// Waiting longer does not help against a disruption.
	delay := firstAttemptDelay
	if p.status.Disruption == nil {
		ownFailures := ptr.Deref(p.status.Failed, 1) - p.status.Disrupted
		delay = backoff.Doubling(firstAttemptDelay, longestAttemptDelay, ownFailures)
	}
	due := lastFailure(p.status).Add(delay)
	if p.now.Before(due) && !p.spec.Stop {
		p.waitFor(reasons.Retrying, fmt.Sprintf("the job is waiting %s before the next attempt", delay))
		p.alarm.At(due)
		return
	}
	p.beginAttempt()
}
