package plugin

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// narrator says what is new in a job's status: each cause once in an attempt, and each attempt's start and failure.
type narrator struct {
	*app
	began time.Time
	// attempt is the latest that is known to have begun, and failed the latest whose failure needs no more words.
	attempt int32
	failed  int32
	said    map[string]bool
	// taken is the latest cluster from a pool that needs no more words.
	taken string
}

// newNarrator says nothing of the attempts that have begun or failed already.
func (a *app) newNarrator(job *rayv1.RayJob) *narrator {
	n := &narrator{app: a, began: time.Now(), attempt: max(job.Status.Attempt, 1), said: map[string]bool{}}
	for _, failed := range job.Status.FailedAttempts {
		n.failed = failed.Attempt
	}
	n.taken = job.Status.RayClusterName
	return n
}

// sayAttempts leaves the failure that ends the job to sayOutcome.
func (n *narrator) sayAttempts(job *rayv1.RayJob) {
	status := &job.Status
	present := rayspec.Attempt(status)
	for _, failed := range status.FailedAttempts {
		endsJob := failed.Attempt == present && status.EndTime != nil
		if failed.Attempt > n.failed && !endsJob {
			n.say("Attempt %d failed: %s", failed.Attempt, summaryOf(failed.Message))
			n.failed = failed.Attempt
		}
	}

	if status.Attempt > n.attempt {
		n.say("Attempt %d begins, on a new cluster", status.Attempt)
		n.attempt = status.Attempt
		clear(n.said)
	}
	n.sayTaken(status)
}

// sayTaken tells which cluster a job has got from its pool, and whether that was ready.
func (n *narrator) sayTaken(status *rayv1.RayJobStatus) {
	cluster := status.RayClusterName
	if status.Pool == nil || cluster == "" || cluster == n.taken {
		return
	}
	n.taken = cluster

	if status.Pool.Warm {
		n.say("Took the ready cluster %s from the pool %s", cluster, status.Pool.Name)
	} else {
		n.say("The pool %s had no ready cluster, so the job took %s while it was starting", status.Pool.Name, cluster)
	}
}

func (n *narrator) sayCauses(job *rayv1.RayJob) {
	if job.Status.JobDeploymentStatus == "" && time.Since(n.began) > operatorPatience {
		n.sayCause(metav1.Condition{Reason: doctor.NoOperator, Message: "no operator has looked at " + targetOf(job).String()})
	}
	n.sayCause(causeOf(job))
	n.sayDemands(n.said, demand.OfJob(&job.Spec, &job.Status))
}

func (n *narrator) sayCause(cause metav1.Condition) {
	key := cause.Type + "/" + cause.Reason
	if cause.Message != "" && !n.said[key] {
		n.say("Waiting: %s", cause.Message)
		n.said[key] = true
	}
}

// causeOf is what holds a job up, other than its demands. It is empty if nothing does.
func causeOf(job *rayv1.RayJob) metav1.Condition {
	conditions := job.Status.Conditions
	if meta.IsStatusConditionTrue(conditions, rayv1.ConditionJobSuspended) && !cannotRun(job) {
		return metav1.Condition{
			Type:    rayv1.ConditionJobSuspended,
			Reason:  string(rayv1.JobSuspended),
			Message: "the job is suspended, as it is while it waits in a queue. It runs from the start once it is resumed",
		}
	}

	why := conditionOf(conditions, rayv1.ConditionComplete)
	if cannotRun(job) || why.Reason == reasons.Running || demand.IsReason(why.Reason) {
		return metav1.Condition{}
	}
	return why
}

func cannotRun(job *rayv1.RayJob) bool {
	return job.Status.EndTime != nil || job.Status.JobDeploymentStatus == rayv1.JobValidationFailed
}

// summaryOf is a job's message without the lines of its log.
func summaryOf(message string) string { return strings.TrimSpace(ray.WithoutLog(message)) }
