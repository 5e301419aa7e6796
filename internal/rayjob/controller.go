// Package rayjob is the RayJob controller. Each reconcile takes one step of a pure state machine, and
// stores it before the next step relies on it.
package rayjob

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/statuspatch"
)

const (
	retryDelay = 3 * time.Second
	// sharedStopPatience is longer than stopPatience, because no deletion of the cluster will end the job.
	sharedStopPatience = time.Minute
)

type reconciler struct {
	apply.Applier
	config   *config.Config
	events   events.Recorder
	poller   *raypoll.Jobs
	heads    raypoll.Heads
	optional optional.Kinds
	written  statuspatch.Writer
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	job := &rayv1.RayJob{}
	if err := r.Client.Get(ctx, request.NamespacedName, job); err != nil || rayv1.ManagedElsewhere(job.Spec.ManagedBy) {
		r.poller.Forget(request.NamespacedName)
		r.written.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// Acting on a stage that the job has left could make again what has just been deleted.
	if r.written.Stale(job) {
		return reconcile.Result{}, nil
	}
	if job.DeletionTimestamp == nil && job.Status.JobDeploymentStatus == rayv1.JobInitializing && !slices.Contains(job.Finalizers, rayv1.FinalizerRayJob) {
		return reconcile.Result{}, apply.IgnoreStale(finalizer.Add(ctx, r.Client, job, rayv1.FinalizerRayJob))
	}
	s, err := r.observe(ctx, job)
	if err != nil {
		return reconcile.Result{}, err
	}
	if job.DeletionTimestamp != nil {
		return r.finalize(ctx, s)
	}

	p := planJob(s)
	if refusal := r.act(ctx, s, p); refusal != nil {
		p = planRefused(s, p, *refusal)
	}
	if err := r.report(ctx, job, p.status); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	// These two have no event to wake the job.
	if s.report.Failure != "" && s.report.Asked.Equal(s.now) && !finished(p.status) {
		p.alarm.At(s.now.Add(retryDelay))
	} else if end := job.Status.EndTime; end != nil && s.mayBeRunning() && s.now.Before(end.Add(lateSubmission)) {
		p.alarm.At(end.Add(lateSubmission + time.Second))
	}
	return p.alarm.Result(time.Now()), nil
}

// finalize stops the job before it goes. Nothing holds a deletion up for longer than a minute.
func (r *reconciler) finalize(ctx context.Context, s *snapshot) (reconcile.Result, error) {
	at := slices.Index(s.job.Finalizers, rayv1.FinalizerRayJob)
	if at < 0 {
		return reconcile.Result{}, nil
	}
	if s.submitter != nil && s.submitter.DeletionTimestamp == nil {
		if err := r.Delete(ctx, s.submitter); err != nil {
			r.events.Warning(s.job, "FailedToDeleteRayJobSubmitter", err.Error())
		}
	}
	if s.mayBeRunning() && s.job.DecodeError == "" && !s.knownStopped() {
		patience := sharedStopPatience
		if s.ownsCluster() {
			patience = stopPatience
		}
		if s.now.Before(s.job.DeletionTimestamp.Add(patience)) {
			return reconcile.Result{RequeueAfter: time.Second}, nil
		}
		r.events.Warning(s.job, "FailedToStopJob", fmt.Sprintf("Job %s was not seen to stop. %s", s.job.Status.JobID, s.report.Failure))
	}
	return reconcile.Result{}, apply.IgnoreStale(finalizer.Remove(ctx, r.Client, s.job, rayv1.FinalizerRayJob))
}

func (r *reconciler) report(ctx context.Context, job *rayv1.RayJob, status *rayv1.RayJobStatus) error {
	if equality.Semantic.DeepEqual(&job.Status, status) {
		return nil
	}
	if err := r.written.Write(ctx, r.Client, job, status); err != nil {
		return err
	}

	was, now := meta.FindStatusCondition(job.Status.Conditions, rayv1.ConditionComplete), meta.FindStatusCondition(status.Conditions, rayv1.ConditionComplete)
	if (was == nil || was.Reason != now.Reason) && warnedDelay(now.Reason) {
		r.events.Warning(job, now.Reason, now.Message)
	}
	stage := status.JobDeploymentStatus
	if stage == job.Status.JobDeploymentStatus {
		return nil
	}
	log.FromContext(ctx).Info("Stage changed", "stage", stage, "reason", status.Reason)
	// Ray appends the driver's last lines, which are not for everyone who reads events.
	why, _, _ := strings.Cut(status.Message, ", last available logs")
	switch stage {
	case rayv1.JobValidationFailed:
		r.events.Warning(job, "InvalidRayJobSpec", status.Message)
	case rayv1.JobRunning:
		if status.StartTime != nil {
			metrics.TimeToReady.WithLabelValues(rayv1.KindRayJob).Observe(time.Since(status.StartTime.Time).Seconds())
		}
		r.events.Normal(job, "Started", "Job "+status.JobID+" is starting on RayCluster "+status.RayClusterName)
	case rayv1.JobRetrying:
		r.events.Warning(job, "Retrying", fmt.Sprintf("Attempt %d failed: %s", ptr.Deref(status.Failed, 0), why))
	case rayv1.JobSuspended:
		r.events.Normal(job, "Suspended", "The job is suspended")
	case rayv1.JobComplete:
		r.events.Normal(job, "Completed", "Ray's verdict is "+string(status.JobStatus))
	case rayv1.JobFailed:
		r.events.Warning(job, "Failed", status.Reason+": "+why)
	}
	return nil
}
