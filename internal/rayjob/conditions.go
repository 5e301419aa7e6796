package rayjob

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
)

// setConditions keeps Complete always, with what the job is waiting for, and Failed and Suspended while they hold.
func (p *planner) setConditions() {
	status, stage := p.status, p.status.JobDeploymentStatus
	status.ObservedGeneration, status.Message = p.job.Generation, clip.Text(status.Message, 16<<10)
	set := func(kind string, holds bool, why cause) {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: cmp.Or(why.reason, string(stage)), Message: why.message,
			ObservedGeneration: p.job.Generation, LastTransitionTime: *p.timestamp(),
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		if holds || kind == rayv1.ConditionComplete {
			meta.SetStatusCondition(&status.Conditions, condition)
		} else {
			meta.RemoveStatusCondition(&status.Conditions, kind)
		}
	}
	why, outcome := p.delay, cause{status.Reason, status.Message}
	if finished(status) || stage == rayv1.JobValidationFailed {
		why = outcome
	} else if stage != p.job.Status.JobDeploymentStatus {
		why = cause{} // it was about the stage before
	}
	set(rayv1.ConditionComplete, stage == rayv1.JobComplete, why)
	set(rayv1.ConditionFailed, stage == rayv1.JobFailed || stage == rayv1.JobValidationFailed, outcome)
	set(rayv1.ConditionJobSuspended, stage == rayv1.JobSuspending || stage == rayv1.JobSuspended, cause{})
}

// tearDownBegan is when the job was suspended, or its attempt failed.
func tearDownBegan(status *rayv1.RayJobStatus) time.Time {
	if condition := meta.FindStatusCondition(status.Conditions, rayv1.ConditionJobSuspended); condition != nil {
		return condition.LastTransitionTime.Time
	}
	if attempts := status.FailedAttempts; len(attempts) > 0 {
		return attempts[len(attempts)-1].Time.Time
	}
	return time.Time{}
}

// warnedDelay reports whether a reason for waiting deserves a Warning event.
func warnedDelay(reason string) bool {
	return reason == "RayClusterNotFound" || strings.HasPrefix(reason, "FailedTo")
}
