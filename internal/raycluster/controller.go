// Package raycluster is the RayCluster controller. A reconcile observes a snapshot, plans from it with
// pure functions, acts, and reports in one status patch.
package raycluster

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/ledger"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/statuspatch"
)

// Reconciler runs RayClusters.
type Reconciler struct {
	apply.Applier
	config     *config.Config
	events     events.Recorder
	clock      func() time.Time
	memories   memories
	statuses   statuspatch.Writer
	census     *headCensus
	optional   optional.Kinds
	apiServers APIServers
	dashboards raypoll.Heads
	activities *raypoll.Activity
}

// pass is one reconcile of one cluster.
type pass struct {
	*Reconciler
	*snapshot
	memory *memory
	alarm  alarm.Alarm
	// wanted are the children to keep, and failed the tasks on children that this pass could not do.
	wanted sets.Set[childID]
	failed sets.Set[task]
	// postureInDoubt means that the TLS provider could not be told, so that none must act.
	postureInDoubt bool
}

// Reconcile moves one cluster towards its spec.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &rayv1.RayCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil {
		if apierrors.IsNotFound(err) {
			r.memories.forget(request.NamespacedName)
			r.statuses.Forget(request.NamespacedName)
			r.activities.Forget(request.NamespacedName)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if rayv1.ManagedElsewhere(cluster.Spec.ManagedBy) {
		return reconcile.Result{}, nil
	}
	if cluster.DeletionTimestamp != nil {
		r.activities.Forget(request.NamespacedName)
		return r.finalize(ctx, cluster)
	}
	if r.needsFinalizer(cluster) {
		return reconcile.Result{}, apply.IgnoreStale(finalizer.Add(ctx, r.Client, cluster, rayv1.FinalizerRedisCleanup))
	}

	if r.statuses.Stale(cluster) {
		return reconcile.Result{}, nil
	}
	p, err := r.observe(ctx, cluster)
	if err != nil {
		return reconcile.Result{}, err
	}
	if p.observeActivity(ctx); p.shutDownIfIdle(ctx) {
		return reconcile.Result{}, nil
	}
	p.syncChildren(ctx)
	plan := planPods(p.snapshot)
	p.act(ctx, plan)
	if err := p.report(ctx, plan); err != nil {
		return reconcile.Result{}, err
	}

	p.alarm.At(plan.alarm.Next)
	if p.memory.ledger.Awaiting() {
		p.alarm.At(p.now.Add(ledger.Patience))
	}
	p.alarm.At(p.now.Add(r.config.ClusterRecheck))
	return p.alarm.Result(r.clock()), nil
}
