package rayjob

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	// sharedStopPatience is longer than stopPatience, because no deletion of the cluster will end the job.
	sharedStopPatience = time.Minute
	// longestSubmission is how long Ray may take to record a job whose request was cancelled on its way.
	longestSubmission = 15 * time.Second
	// stopCheck is how often a deleted job looks whether Ray has stopped it.
	stopCheck = time.Second
)

// needsFinalizer reports whether a job lacks the finalizer that it must have before anything is created for it.
func needsFinalizer(job *rayv1.RayJob) bool {
	starting := job.DeletionTimestamp == nil && job.Status.JobDeploymentStatus == rayv1.JobInitializing
	return starting && !finalizer.Has(job, rayv1.FinalizerRayJob)
}

// finalPlan is one step in the deletion of a job.
type finalPlan struct {
	deleteSubmitter bool
	removeFinalizer bool
	// warning is set if the job goes although Ray may still run it.
	warning *cause.Cause
	alarm   alarm.Alarm
}

// planFinalizing keeps a deleted job until Ray has stopped it. Nothing holds a deletion up for longer than a minute.
func planFinalizing(s *snapshot) finalPlan {
	if !finalizer.Has(s.job, rayv1.FinalizerRayJob) {
		return finalPlan{}
	}
	p := finalPlan{deleteSubmitter: s.submitter != nil && s.submitter.DeletionTimestamp == nil}

	// Ray is given no order for a job that cannot be decoded, so there is no stop to wait for.
	mayRun := s.notSeenToStop() || s.submissionMayYetArrive()
	if s.job.DecodeError != "" || !mayRun {
		p.removeFinalizer = true
		return p
	}

	patience := sharedStopPatience
	if s.ownsCluster() {
		patience = stopPatience
	}
	if s.now.Before(s.job.DeletionTimestamp.Add(patience)) {
		p.alarm.At(s.now.Add(stopCheck))
		return p
	}

	p.warning = cause.Newf(reasons.FailedToStopJob, "Job %s was not seen to stop. %s", s.job.Status.JobID, s.report.Failure)
	p.removeFinalizer = true
	return p
}

// submissionMayYetArrive reports whether Ray, which lacks a deleted job, could still start it on a cluster that stays.
func (s *snapshot) submissionMayYetArrive() bool {
	status := &s.job.Status
	wasBeingSent := status.JobDeploymentStatus == rayv1.JobRunning && status.JobStatus == "" && s.report.Job == nil
	return wasBeingSent && s.mayBeRunning() && !s.ownsCluster() && s.now.Before(s.job.DeletionTimestamp.Add(longestSubmission))
}

// finalize carries a finalPlan out. A submitter that cannot be deleted now is collected with the job.
func (r *reconciler) finalize(ctx context.Context, s *snapshot, p finalPlan) (reconcile.Result, error) {
	if p.deleteSubmitter {
		if err := r.Delete(ctx, s.submitter); err != nil {
			r.events.Warning(s.job, reasons.Refused(apply.Delete, kindSubmitter), err.Error())
		}
	}
	if !p.removeFinalizer {
		return p.alarm.Result(time.Now()), r.reportStuck(ctx, s.job, nil)
	}

	refusal, err := r.finalizers.Remove(ctx, r.Client, s.job, rayv1.FinalizerRayJob)
	if refusal.Why != nil {
		return refusal.Retry, r.reportStuck(ctx, s.job, refusal.Why)
	}
	if p.warning != nil {
		r.events.Warning(s.job, p.warning.Reason, p.warning.Message)
	}
	return reconcile.Result{}, apply.IgnoreStale(err)
}

// reportStuck says why a deleted job cannot go, or with no cause takes that back.
func (r *reconciler) reportStuck(ctx context.Context, job *rayv1.RayJob, why *cause.Cause) error {
	status := job.Status.DeepCopy()
	finalizer.FlagStuck(&status.Conditions, why, job.Generation)
	if equality.Semantic.DeepEqual(&job.Status, status) {
		return nil
	}
	return apply.IgnoreStale(r.statuses.Write(ctx, r.Client, job, status))
}
