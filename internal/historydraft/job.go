package historydraft

import (
	"cmp"
	"time"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// causeDeleted is the cause for a job that was deleted before its end, with nothing wrong.
const causeDeleted = "Deleted"

// NoteJob takes in a RayJob's latest state. One that is gone is given as it was last seen, with a deletion time.
func (d *Draft) NoteJob(job *rayv1.RayJob, now time.Time) {
	d.noteOrigin(job)
	d.Pool = clip.Text(rayspec.PoolOf(&job.Spec), maxMessage)
	d.Entrypoint = clip.Text(job.Spec.Entrypoint, maxEntrypoint)
	d.ResourceSeconds = job.Status.ResourceSeconds

	d.noteFailedAttempts(job.Status.FailedAttempts)
	attempt := d.currentAttempt(job, now)
	if attempt != nil {
		noteAttempt(attempt, job, now)
	}
	d.noteJobOutcome(job, attempt, now)
}

// HasFinished reports whether a job will make no further attempt.
func HasFinished(job *rayv1.RayJob) bool {
	stage := job.Status.JobDeploymentStatus
	return stage == rayv1.JobComplete || stage == rayv1.JobFailed
}

// noteFailedAttempts covers those whose ends were not seen, because the next had begun by then.
func (d *Draft) noteFailedAttempts(failures []rayv1.FailedAttempt) {
	for _, failure := range failures {
		number := int(failure.Attempt)
		if number > d.AttemptCount {
			d.beginJobAttempt(number, failure.RayClusterName, timeOr(failure.StartTime, failure.Time.Time))
		}
		attempt := d.Attempt(number)
		if attempt == nil || !attempt.End.IsZero() {
			continue
		}

		attempt.Outcome = history.Failed
		attempt.End = failure.Time.UTC()
		attempt.ExitCode = failure.ExitCode
		attempt.Cause = failure.Reason
		attempt.Message = oneLine(ray.WithoutLog(failure.Message))
		blameDisruption(attempt, failure.Disruption)
	}
}

// currentAttempt is nil while the job is between attempts, or has had none.
func (d *Draft) currentAttempt(job *rayv1.RayJob, now time.Time) *history.Attempt {
	status := &job.Status
	number := int(rayspec.Attempt(status))
	if status.RayClusterName != "" && number > d.AttemptCount {
		return d.beginJobAttempt(number, status.RayClusterName, attemptStart(status, now))
	}

	latest := d.Latest()
	if latest == nil || (status.RayClusterName == "" && !latest.End.IsZero()) {
		return nil
	}
	return latest
}

// attemptStart leaves out the wait for a pool.
func attemptStart(status *rayv1.RayJobStatus, now time.Time) time.Time {
	if status.Pool != nil && status.Pool.TakenTime != nil {
		return status.Pool.TakenTime.UTC()
	}
	return timeOr(status.StartTime, now)
}

func (d *Draft) beginJobAttempt(number int, cluster string, start time.Time) *history.Attempt {
	if previous := d.Latest(); previous != nil && previous.End.IsZero() {
		previous.Outcome = history.Ended
		previous.End = start.UTC()
	}
	return d.addAttempt(number, cluster, start)
}

func noteAttempt(attempt *history.Attempt, job *rayv1.RayJob, now time.Time) {
	status := &job.Status
	attempt.Submission = cmp.Or(status.JobID, attempt.Submission)
	attempt.ExitCode = cmp.Or(status.RayJobInfo.ExitCode, attempt.ExitCode)

	outcome := outcomeOf(job)
	hasEnded := !attempt.End.IsZero()
	if hasEnded && !HasFinished(job) && status.JobDeploymentStatus != rayv1.JobRetrying {
		return // a later deletion or suspension says nothing about it
	}
	attempt.Outcome = outcome
	if outcome != history.Running && !hasEnded {
		attempt.End = timeOr(cmp.Or(status.EndTime, job.DeletionTimestamp), now)
	}

	switch outcome {
	case history.Running:
		blameCondition(attempt, status.Conditions, rayv1.ConditionComplete)
	case history.Failed:
		blameFailure(attempt, status)
	case history.Succeeded:
		attempt.Cause = ""
		attempt.Message = ""
		attempt.Findings = nil
	}
}

// outcomeOf is that of the job's latest attempt.
func outcomeOf(job *rayv1.RayJob) history.Outcome {
	status := &job.Status
	stage := status.JobDeploymentStatus
	switch {
	case stage == rayv1.JobComplete && status.JobStatus == rayv1.RayJobSucceeded:
		return history.Succeeded
	case stage == rayv1.JobComplete || rayspec.WasStopped(status):
		return history.Stopped
	case stage == rayv1.JobFailed || stage == rayv1.JobRetrying || stage == rayv1.JobValidationFailed:
		return history.Failed
	case job.DeletionTimestamp != nil:
		return history.Stopped
	case stage == rayv1.JobSuspending || stage == rayv1.JobSuspended:
		return history.Suspended
	}
	return history.Running
}

func (d *Draft) noteJobOutcome(job *rayv1.RayJob, attempt *history.Attempt, now time.Time) {
	status := &job.Status
	isDeleted := job.DeletionTimestamp != nil
	d.Outcome = outcomeOf(job)
	if status.JobDeploymentStatus == rayv1.JobRetrying && !isDeleted {
		d.Outcome = history.Running
	}
	if d.End.IsZero() && (HasFinished(job) || isDeleted) {
		d.End = timeOr(cmp.Or(status.EndTime, job.DeletionTimestamp), now)
	}

	shown := ptr.Deref(attempt, history.Attempt{})
	if attempt == nil && d.Pool != "" && d.Outcome == history.Running {
		blameCondition(&shown, status.Conditions, rayv1.ConditionComplete) // no attempt begins before the take
	}
	d.Cause = shown.Cause
	d.Message = shown.Message
	switch {
	case d.Outcome == history.Succeeded:
		d.Diagnosis = nil
	case d.Cause != "":
	case d.Outcome == history.Stopped && !HasFinished(job):
		d.Cause = causeDeleted
		d.Message = "The RayJob was deleted before it had ended."
	case d.Outcome == history.Stopped || d.Outcome == history.Failed:
		d.Cause = cmp.Or(status.Reason, rayv1.ReasonStopped)
		d.Message = oneLine(ray.WithoutLog(status.Message))
	}
}
