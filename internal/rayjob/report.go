package rayjob

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/statusfit"
)

// report stores a status that has changed, and then sends the events for the change.
func (r *reconciler) report(ctx context.Context, job *rayv1.RayJob, status *rayv1.RayJobStatus) error {
	status = status.DeepCopy() // it shares its cluster's status with the cache
	statusfit.CutMessages(status, &job.Spec)
	if equality.Semantic.DeepEqual(&job.Status, status) || copyCanWait(job, status) {
		return nil
	}
	if err := r.statuses.Write(ctx, r.Client, job, status); err != nil {
		return err
	}

	r.announceDelay(job, status)
	r.announceTake(job, status)
	r.announceDemands(job, status)
	r.announceOutput(job, status)
	r.announceWarning(job, status, rayv1.ConditionSpecWarning)
	r.announceWarning(job, status, rayv1.ConditionOverridden)
	if status.JobDeploymentStatus != job.Status.JobDeploymentStatus {
		log.FromContext(ctx).Info("Stage changed", "stage", status.JobDeploymentStatus, "reason", status.Reason)
		r.announceDisruption(job, status)
		r.announceStage(job, status)
	}
	return nil
}

// announceDelay warns of a new delay that is the job's own, and that a person may have to end.
func (r *reconciler) announceDelay(job *rayv1.RayJob, status *rayv1.RayJobStatus) {
	before := meta.FindStatusCondition(job.Status.Conditions, rayv1.ConditionComplete)
	after := meta.FindStatusCondition(status.Conditions, rayv1.ConditionComplete)
	if before != nil && before.Reason == after.Reason {
		return
	}
	byOthers := after.Reason == reasons.ChangedByAdmission || after.Reason == reasons.DeletedAtOnce
	notFound := after.Reason == reasons.RayClusterNotFound || after.Reason == reasons.PoolNotFound
	if notFound || reasons.IsRefusal(after.Reason) || byOthers {
		r.events.Warning(job, after.Reason, after.Message)
	}
}

// announceWarning sends an event when a condition that warns is new, or has a new message.
func (r *reconciler) announceWarning(job *rayv1.RayJob, status *rayv1.RayJobStatus, kind string) {
	before := meta.FindStatusCondition(job.Status.Conditions, kind)
	after := meta.FindStatusCondition(status.Conditions, kind)
	if after == nil {
		return
	}
	if before == nil || before.Message != after.Message {
		r.events.Warning(job, after.Reason, after.Message)
	}
}

// announceDisruption tells a disrupted attempt from one that failed by itself, in an event that alerts can match.
func (r *reconciler) announceDisruption(job *rayv1.RayJob, status *rayv1.RayJobStatus) {
	if status.Disruption == nil || job.Status.Disruption != nil {
		return
	}
	why := status.Disruption
	message := fmt.Sprintf("Attempt %d was disrupted (%s): %s", rayspec.Attempt(&job.Status), why.Reason, why.Message)
	r.events.Warning(job, reasons.Disrupted, message)
}

// announceStage sends the event, and records the metric, for the stage that a job has entered.
func (r *reconciler) announceStage(job *rayv1.RayJob, status *rayv1.RayJobStatus) {
	switch status.JobDeploymentStatus {
	case rayv1.JobValidationFailed:
		r.events.Warning(job, reasons.InvalidRayJobSpec, status.Message)
	case rayv1.JobRunning:
		if status.StartTime != nil {
			metrics.TimeToReady.WithLabelValues(rayv1.KindRayJob).Observe(time.Since(status.StartTime.Time).Seconds())
		}
		r.events.Normal(job, reasons.Started, "Job "+status.JobID+" is starting on RayCluster "+status.RayClusterName)
	case rayv1.JobRetrying:
		message := fmt.Sprintf("Attempt %d failed: %s", rayspec.Attempt(&job.Status), ray.WithoutLog(status.Message))
		r.events.Warning(job, reasons.Retrying, message)
	case rayv1.JobSuspended:
		r.events.Normal(job, reasons.Suspended, "The job is suspended")
	case rayv1.JobComplete:
		r.events.Normal(job, reasons.Completed, "Ray's verdict is "+string(status.JobStatus))
	case rayv1.JobFailed:
		if status.Reason == rayv1.ReasonStopped {
			r.events.Normal(job, rayv1.ReasonStopped, status.Message)
			return
		}
		r.events.Warning(job, reasons.Failed, status.Reason+": "+ray.WithoutLog(status.Message))
	}
}
