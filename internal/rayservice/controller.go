// Package rayservice is the RayService controller. Each reconcile takes one step of a pure state machine.
// Whatever the next step relies on is stored in status or on the clusters, so the operator can stop anywhere.
package rayservice

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/keepdrain"
	"github.com/heliostat/heliostat/internal/nodes"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/statuspatch"
)

// catchUpDelay is how long a cache that was behind is given.
const catchUpDelay = 200 * time.Millisecond

type reconciler struct {
	apply.Applier
	config     *config.Config
	events     events.Recorder
	heads      raypoll.Heads
	poller     *raypoll.Serve
	nodes      *nodes.Poller
	optional   optional.Kinds
	statuses   statuspatch.Writer
	drains     keepdrain.Keeper
	refusals   backoff.ByObject
	finalizers finalizer.Pacer
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	service := &rayv1.RayService{}
	err := r.Client.Get(ctx, request.NamespacedName, service)
	if err != nil || rayv1.ManagedElsewhere(service.Spec.ManagedBy) {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if r.statuses.Stale(service) {
		return reconcile.Result{}, nil
	}
	r.statuses.Forget(request.NamespacedName)
	if erased := r.drains.Erased(service); len(erased) > 0 {
		return reconcile.Result{}, r.drains.PutBack(ctx, r.Client, service, erased)
	}
	if service.DeletionTimestamp != nil {
		return r.finalize(ctx, service)
	}
	if !finalizer.Has(service, rayv1.FinalizerRayService) {
		return r.addFinalizer(ctx, service)
	}

	s, err := r.observe(ctx, service)
	if err != nil {
		return reconcile.Result{}, err
	}

	r.sendOrders(service, planOrders(s))
	r.nodes.Follow(request.NamespacedName, s.nodesToFollow()...)

	p := planService(s, nil)
	result := r.act(ctx, service, p)
	if result.stale {
		return reconcile.Result{RequeueAfter: catchUpDelay}, nil
	}
	switch {
	case result.refusal != nil:
		p = r.replanAfterRefusal(s, p, result.refusal)
	case result.overridden != nil:
		p.alarm.At(r.refusals.Refused(service, *result.overridden, s.now))
	default:
		r.refusals.Forget(request.NamespacedName)
	}
	p.noteOverride(s, result.overridden)

	if err := r.report(ctx, service, p); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	return p.alarm.Result(time.Now()), nil
}

// forget drops all that is kept in memory about a service.
func (r *reconciler) forget(key types.NamespacedName) {
	r.poller.Forget(key)
	r.nodes.Forget(key)
	r.statuses.Forget(key)
	r.drains.Forget(key)
	r.finalizers.Forget(key)
	r.refusals.Forget(key)
}

// sendOrders has the poller deploy the Serve configs and submit the farewell jobs, in the background.
// The poller wakes the service when Ray's answer changes.
func (r *reconciler) sendOrders(service *rayv1.RayService, orders map[string]raypoll.ServeOrder) {
	r.poller.Follow(client.ObjectKeyFromObject(service), orders)
}

// replanAfterRefusal gives up the step that was refused, for a plan that reports the refusal and tries again later.
func (r *reconciler) replanAfterRefusal(s *snapshot, refused *plan, refusal *cause.Cause) *plan {
	retryAt := r.refusals.Refused(s.service, *refusal, s.now)

	p := planService(s, refusal)
	p.alarm.At(retryAt)
	p.alarm.At(refused.alarm.Next) // the back-off must not delay a progress deadline
	return p
}
