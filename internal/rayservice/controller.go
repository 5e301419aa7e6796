// Package rayservice is the RayService controller. Each reconcile takes one step of a pure state machine.
// Whatever the next step relies on is stored in status or on the clusters, so the operator can stop anywhere.
package rayservice

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// catchUpDelay is how long a cache that was behind is given.
	catchUpDelay = 200 * time.Millisecond
)

type reconciler struct {
	apply.Applier
	config   *config.Config
	events   events.Recorder
	heads    raypoll.Heads
	poller   *raypoll.Serve
	optional optional.Kinds
	written  statuspatch.Writer
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	service := &rayv1.RayService{}
	if err := r.Client.Get(ctx, request.NamespacedName, service); err != nil || rayv1.ManagedElsewhere(service.Spec.ManagedBy) {
		r.poller.Follow(request.NamespacedName, nil)
		r.written.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	switch {
	case r.written.Stale(service):
		return reconcile.Result{}, nil
	case service.DeletionTimestamp != nil:
		r.poller.Follow(request.NamespacedName, nil)
		return reconcile.Result{}, r.finalize(ctx, service)
	case !slices.Contains(service.Finalizers, rayv1.FinalizerRayService):
		return reconcile.Result{}, apply.IgnoreStale(finalizer.Add(ctx, r.Client, service, rayv1.FinalizerRayService))
	}
	s, err := r.observe(ctx, service)
	if err != nil {
		return reconcile.Result{}, err
	}

	p := planService(s, nil)
	refusal, stale := r.act(ctx, s, p)
	if stale {
		return reconcile.Result{RequeueAfter: catchUpDelay}, nil
	}
	if refusal != nil {
		p = planService(s, refusal)
	}
	// Neither has an event to wake the service: a user's own token Secret is not watched.
	if refusal != nil || slices.ContainsFunc(s.members(), func(m *member) bool { return m.report.Failure != "" }) {
		p.alarm.At(s.now.Add(retryDelay))
	}
	if err := r.report(ctx, service, p); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	return p.alarm.Result(time.Now()), nil
}

// finalize deletes the clusters at once, unless the deletion is to orphan them.
func (r *reconciler) finalize(ctx context.Context, service *rayv1.RayService) error {
	at := slices.Index(service.Finalizers, rayv1.FinalizerRayService)
	if at < 0 {
		return nil
	}
	clusters, err := r.clustersOf(ctx, service)
	if err != nil {
		return err
	}
	if len(clusters) == 0 || slices.Contains(service.Finalizers, metav1.FinalizerOrphanDependents) {
		return apply.IgnoreStale(finalizer.Remove(ctx, r.Client, service, rayv1.FinalizerRayService))
	}
	for _, cluster := range clusters {
		if cluster.DeletionTimestamp != nil {
			continue
		}
		if err := r.Delete(ctx, cluster); err != nil {
			r.events.Warning(service, "FailedToDeleteRayCluster", err.Error())
			return err
		}
	}
	return nil
}

func (r *reconciler) report(ctx context.Context, service *rayv1.RayService, p *plan) error {
	if equality.Semantic.DeepEqual(&service.Status, p.status) {
		return nil
	}
	p.status.LastUpdateTime = new(metav1.Now())
	if err := r.written.Write(ctx, r.Client, service, p.status); err != nil {
		return err
	}
	if was := meta.FindStatusCondition(service.Status.Conditions, rayv1.ConditionReady); was != nil && was.Reason == reasonInitializing && p.status.NumServeEndpoints > 0 {
		metrics.TimeToReady.WithLabelValues(rayv1.KindRayService).Observe(time.Since(was.LastTransitionTime.Time).Seconds())
	}
	for _, notice := range p.notices {
		if strings.HasPrefix(notice.reason, "Upgrade") || strings.HasPrefix(notice.reason, "Rollback") || notice.reason == "ProgressDeadlineExceeded" {
			metrics.Upgrades.WithLabelValues(notice.reason).Inc()
		}
		// The message may quote the application.
		log.FromContext(ctx).Info("Status changed", "reason", notice.reason)
		if notice.warning {
			r.events.Warning(service, notice.reason, notice.message)
		} else {
			r.events.Normal(service, notice.reason, notice.message)
		}
	}
	return nil
}
