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
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/kube"
	"github.com/heliostat/heliostat/internal/ray"
)

// Reconciler runs RayClusters.
type Reconciler struct {
	kube.Applier
	config     *config.Config
	events     kube.Events
	clock      func() time.Time
	memories   memories
	census     *headCensus
	optional   kube.OptionalKinds
	apiServers kube.APIServers
	dashboards ray.Heads
	activities *ray.ActivityPoller
}

// pass is one reconcile of one cluster.
type pass struct {
	*Reconciler
	*snapshot
	memory *memory
	alarm  kube.Alarm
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
			r.activities.Watch(request.NamespacedName, ray.Dashboard{}, 0)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if rayv1.ManagedElsewhere(cluster.Spec.ManagedBy) {
		return reconcile.Result{}, nil
	}
	if cluster.DeletionTimestamp != nil {
		r.activities.Watch(request.NamespacedName, ray.Dashboard{}, 0)
		return r.finalize(ctx, cluster)
	}
	if r.needsFinalizer(cluster) {
		return reconcile.Result{}, kube.IgnoreStale(kube.PatchFinalizers(ctx, r.Client, cluster, append(cluster.Finalizers, rayv1.FinalizerRedisCleanup)))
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
		p.alarm.At(p.now.Add(kube.LedgerPatience))
	}
	p.alarm.At(p.now.Add(r.config.ClusterRecheck))
	return p.alarm.Result(r.clock()), nil
}
