// Package rayjob is the RayJob controller. Each reconcile takes one step of a pure state machine, and
// stores it before the next step relies on it.
package rayjob

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/keepdrain"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/poolwatch"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/statuspatch"
)

var lookAgainAtOnce = reconcile.Result{RequeueAfter: time.Millisecond}

type reconciler struct {
	apply.Applier
	config     *config.Config
	events     events.Recorder
	poller     *raypoll.Jobs
	outputs    *raypoll.Outputs
	heads      raypoll.Heads
	pools      *poolwatch.Pools
	optional   optional.Kinds
	statuses   statuspatch.Writer
	drains     keepdrain.Keeper
	refusals   backoff.ByObject
	finalizers finalizer.Pacer
}

// Reconcile observes, plans, instructs Ray, acts and reports.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	job := &rayv1.RayJob{}
	err := r.Client.Get(ctx, request.NamespacedName, job)
	if err != nil || rayv1.ManagedElsewhere(job.Spec.ManagedBy) {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if r.statuses.Stale(job) {
		return reconcile.Result{}, nil
	}
	r.statuses.Forget(request.NamespacedName)
	if erased := r.drains.Erased(job); len(erased) > 0 {
		return reconcile.Result{}, r.drains.PutBack(ctx, r.Client, job, erased)
	}
	if needsFinalizer(job) {
		return r.addFinalizer(ctx, job)
	}

	s, err := r.observe(ctx, job)
	if errors.Is(err, errStaleJob) {
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	r.orderOutput(s)
	order := cmp.Or(planOrder(s), s.orderWithoutHead())
	if job.DeletionTimestamp != nil {
		r.instructRay(job, order)
		return r.finalize(ctx, s, planFinalizing(s))
	}
	p := planJob(s)

	r.instructRay(job, order)

	refused := r.act(ctx, s, p)
	if refused.blocking != nil {
		p = planRefused(s, p, *refused.blocking)
	}
	if p.takeCluster != nil {
		return lookAgainAtOnce, nil // the next pass finds out who has the cluster
	}
	if p.delay.Reason == reasons.SubmitterHasNoPod {
		if why := r.whySubmitterHasNoPod(ctx, s); why != nil {
			p = planRefused(s, p, *why)
		}
	}
	health.Flag(&p.status.Conditions, rayv1.ConditionOverridden, refused.overridden, job.Generation, s.timestamp().Time)
	p.alarm.At(r.scheduleRetry(job, refused))

	if err := r.report(ctx, job, p.status); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	return p.alarm.Result(time.Now()), nil
}

// addFinalizer says in Complete if admission is in the way, since the job gets no other status until then.
func (r *reconciler) addFinalizer(ctx context.Context, job *rayv1.RayJob) (reconcile.Result, error) {
	refusal, err := r.finalizers.Add(ctx, r.Client, job, rayv1.FinalizerRayJob)
	if refusal.Why == nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	s := &snapshot{now: time.Now(), config: r.config, job: job}
	p := planRefused(s, &plan{status: &job.Status}, *refusal.Why)
	return refusal.Retry, apply.IgnoreStale(r.report(ctx, job, p.status))
}

// scheduleRetry gives the time at which to try a refused write again. It is zero if no write was refused.
func (r *reconciler) scheduleRetry(job *rayv1.RayJob, refused refusals) time.Time {
	refusal := cmp.Or(refused.blocking, refused.tolerated, refused.overridden)
	if refusal == nil {
		r.refusals.Forget(client.ObjectKeyFromObject(job))
		return time.Time{}
	}
	return r.refusals.Refused(job, *refusal, time.Now())
}

// forget drops all that memory holds about a job.
func (r *reconciler) forget(key types.NamespacedName) {
	r.poller.Forget(key)
	r.outputs.Forget(key)
	r.statuses.Forget(key)
	r.drains.Forget(key)
	r.finalizers.Forget(key)
	r.refusals.Forget(key)
}
