// Package raycronjob is the RayCronJob controller.
package raycronjob

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/statuspatch"
	"github.com/heliostat/heliostat/internal/validate"
)

const retryDelay = 5 * time.Second

type reconciler struct {
	apply.Applier
	config  *config.Config
	events  events.Recorder
	written statuspatch.Writer
}

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, cfg *config.Config) error {
	if _, err := mgr.GetCache().GetInformer(ctx, &rayv1.RayCronJob{}); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).For(&rayv1.RayCronJob{}).Owns(&rayv1.RayJob{}).Complete(&reconciler{
		Applier: apply.Applier{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
		config:  cfg,
		events:  events.Recorder{Sink: mgr.GetEventRecorder("raycronjob-controller")},
	})
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cron, p, err := r.plan(ctx, r.Client, request)
	if p != nil && (p.create != nil || len(p.remove) > 0) {
		// A lagging cache could show a tick as due whose job has come and gone, or miss an active job.
		cron, p, err = r.plan(ctx, r.Live, request)
	}
	if p == nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.act(ctx, cron, p); err != nil {
		p.status.LastScheduleTime, p.status.Active, p.wake = cron.Status.LastScheduleTime, cron.Status.Active, time.Now().Add(retryDelay)
		p.status.Conditions = cron.Status.DeepCopy().Conditions
		p.setReady(cron, metav1.ConditionFalse, "FailedToCreateRayJob", err.Error(), time.Now())
	}
	if err := r.report(ctx, cron, p.status); err != nil || p.wake.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(p.wake), time.Millisecond)}, nil
}

func (r *reconciler) plan(ctx context.Context, from client.Reader, request reconcile.Request) (*rayv1.RayCronJob, *plan, error) {
	cron, list := &rayv1.RayCronJob{}, &rayv1.RayJobList{}
	if err := from.Get(ctx, request.NamespacedName, cron); err != nil || cron.DeletionTimestamp != nil {
		return nil, nil, err
	}
	if err := from.List(ctx, list, client.InNamespace(cron.Namespace), client.MatchingLabels{rayv1.LabelCronJob: cron.Name}); err != nil {
		return nil, nil, err
	}
	var jobs []*rayv1.RayJob
	for i := range list.Items {
		if job := &list.Items[i]; metav1.IsControlledBy(job, cron) && job.DeletionTimestamp == nil {
			jobs = append(jobs, job)
		}
	}
	return cron, planRuns(cron, validate.CronJob(cron, r.config), jobs, time.Now()), nil
}

func (r *reconciler) act(ctx context.Context, cron *rayv1.RayCronJob, p *plan) error {
	for _, job := range p.remove {
		if err := r.Delete(ctx, job); err != nil {
			return err
		}
	}
	if p.create == nil {
		return nil
	}
	err := r.Client.Create(ctx, p.create)
	if err == nil {
		metrics.CronRuns.Inc()
		r.events.Normal(cron, "CreatedRayJob", "Created RayJob "+p.create.Name)
	}
	return client.IgnoreAlreadyExists(err)
}

func (r *reconciler) report(ctx context.Context, cron *rayv1.RayCronJob, status *rayv1.RayCronJobStatus) error {
	if equality.Semantic.DeepEqual(&cron.Status, status) {
		return nil
	}
	if err := r.written.Write(ctx, r.Client, cron, status); apierrors.IsConflict(err) {
		return nil // the newer object is on its way
	} else if err != nil {
		return client.IgnoreNotFound(err)
	}
	was, now := meta.FindStatusCondition(cron.Status.Conditions, rayv1.ConditionReady), meta.FindStatusCondition(status.Conditions, rayv1.ConditionReady)
	switch {
	case now.Message == "" || was != nil && was.Message == now.Message:
	case now.Reason == "SuspendedRayCronJob" || now.Reason == "JobAlreadyActive":
		r.events.Normal(cron, now.Reason, now.Message)
	default:
		r.events.Warning(cron, now.Reason, now.Message)
	}
	return nil
}
