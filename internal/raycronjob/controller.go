// Package raycronjob is the RayCronJob controller.
package raycronjob

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/statuspatch"
)

type reconciler struct {
	apply.Applier
	config   *config.Config
	events   events.Recorder
	statuses statuspatch.Writer
	refusals backoff.ByObject
	deleted  deletedJobs
}

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, cfg *config.Config) error {
	if _, err := mgr.GetCache().GetInformer(ctx, &rayv1.RayCronJob{}); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &rayv1.RayJob{}, cronIndex, cronNameOf); err != nil {
		return err
	}
	r := &reconciler{
		Applier: apply.NewApplier(mgr.GetClient(), mgr.GetAPIReader()),
		config:  cfg,
		events:  events.Recorder{Sink: mgr.GetEventRecorder("raycronjob-controller")},
	}
	return builder.ControllerManagedBy(mgr).
		WithOptions(backoff.ControllerOptions()).
		For(&rayv1.RayCronJob{}).
		Owns(&rayv1.RayJob{}).
		Watches(&rayv1.RayJob{}, handler.Funcs{DeleteFunc: r.deleted.onDelete}).
		Complete(r)
}

// Reconcile observes, plans, acts and reports.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	cron := &rayv1.RayCronJob{}
	err := r.Client.Get(ctx, key, cron)
	if err != nil || cron.DeletionTimestamp != nil {
		r.statuses.Forget(key)
		r.refusals.Forget(key)
		r.deleted.forget(key)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if r.statuses.Stale(cron) {
		return reconcile.Result{}, nil
	}
	r.statuses.Forget(key)

	s, err := r.observe(ctx, cron)
	if err != nil {
		return reconcile.Result{}, err
	}
	p := planRuns(s)

	// A lagging cache could show a tick as due whose job has come and gone, or a job as active that has ended.
	if p.changesJobs() {
		current, err := r.isCurrent(ctx, cron)
		if !current {
			return reconcile.Result{}, err // the newer version wakes the controller
		}
		s, err = r.observeAgain(ctx, s, p.remove)
		if err != nil {
			return reconcile.Result{}, err
		}
		p = planRuns(s)
	}

	if err := r.announce(ctx, cron, p); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	refusal := r.act(ctx, s.cron, p)
	if refusal != nil {
		p = planRefused(s, p, *refusal)
		p.alarm.At(r.refusals.Refused(s.cron, *refusal, time.Now()))
	} else {
		r.refusals.Forget(key)
	}

	if err := r.report(ctx, s.cron, p.status); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	return p.alarm.Result(time.Now()), nil
}

// announce stores the name of a new job before that job exists, so that no later pass can overlook it.
func (r *reconciler) announce(ctx context.Context, cron *rayv1.RayCronJob, p *plan) error {
	if p.announcement == nil || equality.Semantic.DeepEqual(&cron.Status, p.announcement) {
		return nil
	}
	if err := r.statuses.Write(ctx, r.Client, cron, p.announcement); err != nil {
		return err
	}
	cron.Status = *p.announcement
	return nil
}

// act carries a plan out, up to the first refusal.
func (r *reconciler) act(ctx context.Context, cron *rayv1.RayCronJob, p *plan) *cause.Cause {
	for _, job := range p.remove {
		if err := r.Delete(ctx, job); err != nil {
			return cause.New(reasons.FailedToDeleteRayJob, err.Error())
		}
	}
	if p.create == nil {
		return nil
	}

	err := r.Client.Create(ctx, p.create)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	if err != nil {
		return cause.New(cmp.Or(admission.Reason(err), reasons.FailedToCreateRayJob), err.Error())
	}
	metrics.CronRuns.Inc()
	r.events.Normal(cron, reasons.CreatedRayJob, "Created RayJob "+p.create.Name)
	return nil
}

// report stores a status that has changed, and then sends an event if the Ready condition has a new message.
func (r *reconciler) report(ctx context.Context, cron *rayv1.RayCronJob, status *rayv1.RayCronJobStatus) error {
	if equality.Semantic.DeepEqual(&cron.Status, status) {
		return nil
	}
	if err := r.statuses.Write(ctx, r.Client, cron, status); err != nil {
		return err
	}

	before := meta.FindStatusCondition(cron.Status.Conditions, rayv1.ConditionReady)
	after := meta.FindStatusCondition(status.Conditions, rayv1.ConditionReady)
	repeated := before != nil && before.Message == after.Message
	if after.Message == "" || repeated {
		return nil
	}
	if after.Reason == reasons.SuspendedRayCronJob || after.Reason == reasons.JobAlreadyActive {
		r.events.Normal(cron, after.Reason, after.Message)
	} else {
		r.events.Warning(cron, after.Reason, after.Message)
	}
	return nil
}
