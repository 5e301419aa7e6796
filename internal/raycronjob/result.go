package raycronjob

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
)

// maxReason bounds a reason, which another controller may have written.
const maxReason = 256

// results is what status keeps of the jobs that have ended.
type results struct {
	last        *rayv1.RunResult
	lastSuccess *metav1.Time
}

// resultsOf is empty for a job that has not ended.
func resultsOf(job *rayv1.RayJob) results {
	outcome := outcomeOf(job)
	if outcome == "" {
		return results{}
	}

	one := results{last: &rayv1.RunResult{
		JobName: job.Name,
		Outcome: outcome,
		Reason:  clip.Text(job.Status.Reason, maxReason),
		EndTime: *cmp.Or(job.Status.EndTime, &job.CreationTimestamp), // an invalid job never ran
	}}
	if job.Status.JobDeploymentStatus == rayv1.JobComplete {
		one.lastSuccess = job.Status.EndTime.DeepCopy()
	}
	return one
}

func outcomeOf(job *rayv1.RayJob) rayv1.RunOutcome {
	switch job.Status.JobDeploymentStatus {
	case rayv1.JobComplete:
		if job.Status.JobStatus == "STOPPED" {
			return rayv1.RunStopped
		}
		return rayv1.RunSucceeded
	case rayv1.JobFailed, rayv1.JobValidationFailed:
		if job.Status.Reason == rayv1.ReasonStopped {
			return rayv1.RunStopped
		}
		return rayv1.RunFailed
	}
	return ""
}

// with keeps the later of each.
func (r results) with(other results) results {
	if other.last != nil && !endedBefore(other.last, r.last) {
		r.last = other.last
	}
	if r.lastSuccess == nil || r.lastSuccess.Before(other.lastSuccess) {
		r.lastSuccess = other.lastSuccess
	}
	return r
}

// endedBefore orders the jobs of one second by name, so that the result does not change with the order of a list.
func endedBefore(a, b *rayv1.RunResult) bool {
	return b != nil && cmp.Or(a.EndTime.Compare(b.EndTime.Time), cmp.Compare(a.JobName, b.JobName)) < 0
}

func (p planner) recordResults() {
	stored := results{last: p.status.LastResult, lastSuccess: p.status.LastSuccessfulTime}
	all := stored.with(p.deleted)
	for _, job := range p.jobs {
		all = all.with(resultsOf(job))
	}
	p.status.LastResult = all.last
	p.status.LastSuccessfulTime = all.lastSuccess
}
