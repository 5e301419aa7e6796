// Package raycluster is the RayCluster controller. A reconcile observes a snapshot, plans from it with pure
// functions, acts, and reports in one status patch. Files are named for their step: observe, plan, act. The
// others hold one policy each, and are pure.
package raycluster

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/keepdrain"
	"github.com/heliostat/heliostat/internal/ledger"
	"github.com/heliostat/heliostat/internal/nodes"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rediscleanup"
	"github.com/heliostat/heliostat/internal/statuspatch"
)

// Reconciler runs RayClusters.
type Reconciler struct {
	apply.Applier
	config     *config.Config
	events     events.Recorder
	statuses   statuspatch.Writer
	drains     keepdrain.Keeper
	finalizers finalizer.Pacer
	memories   memories
	census     *headCensus
	listings   *keyListings
	optional   optional.Kinds
	apiServers apiServers
	heads      raypoll.Heads
	activities *raypoll.Activity
	versions   *raypoll.Versions
	members    *raypoll.Members
	demands    *raypoll.Demands
	nodes      *nodes.Poller
}

// pass is one reconcile of one cluster. It carries out plans, and is the only type here that writes.
type pass struct {
	*Reconciler
	*snapshot
	memory *memory
	alarm  alarm.Alarm
	// provided is what has come of the children, and failed the tasks on them that could not be done.
	provided childOutcome
	failed   sets.Set[task]
}

// Reconcile moves one cluster towards its spec.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &rayv1.RayCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil {
		if apierrors.IsNotFound(err) {
			r.forget(request.NamespacedName)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}

	if rayv1.ManagedElsewhere(cluster.Spec.ManagedBy) || r.statuses.Stale(cluster) {
		return reconcile.Result{}, nil
	}
	r.statuses.Forget(request.NamespacedName)
	if erased := r.drains.Erased(cluster); len(erased) > 0 {
		return reconcile.Result{}, r.drains.PutBack(ctx, r.Client, cluster, erased)
	}

	switch {
	case cluster.DeletionTimestamp != nil:
		return r.finalize(ctx, cluster)
	case rediscleanup.NeedsFinalizer(cluster, r.config) && !finalizer.Has(cluster, rayv1.FinalizerRedisCleanup):
		return r.addFinalizer(ctx, cluster)
	}
	return r.manage(ctx, cluster)
}

// manage plans twice, because no pod may start before the children that it needs are known to exist.
func (r *Reconciler) manage(ctx context.Context, cluster *rayv1.RayCluster) (reconcile.Result, error) {
	memory := r.memories.of(cluster)
	observed, err := r.observe(ctx, cluster, memory)
	if err != nil {
		return reconcile.Result{}, err
	}
	p := r.newPass(observed, memory)

	ended := p.matchSnapshotFinalizer(ctx)
	if ended {
		return reconcile.Result{}, nil
	}

	p.pollVersion()
	p.pollRivals()
	p.pollNodes()
	p.pollActivity()
	p.pollDemands()
	ended = p.shutDownIfIdle(ctx, observed.judgeIdleness())
	if ended {
		return reconcile.Result{}, nil
	}

	childPlan := planChildren(observed)
	p.actOnChildren(ctx, childPlan)

	podPlan := planPods(state{snapshot: observed, childOutcome: p.provided})
	if err := p.reportDisruptionsFirst(ctx, podPlan); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	p.actOnPods(ctx, podPlan)
	p.actOnNewPods(ctx)

	if err := p.report(ctx, podPlan); err != nil {
		return reconcile.Result{}, err
	}
	return p.nextLook(), nil
}

func (r *Reconciler) newPass(s *snapshot, memory *memory) *pass {
	return &pass{Reconciler: r, snapshot: s, memory: memory, failed: sets.New[task]()}
}

func (r *Reconciler) forget(key types.NamespacedName) {
	r.memories.forget(key)
	r.statuses.Forget(key)
	r.drains.Forget(key)
	r.finalizers.Forget(key)
	r.activities.Forget(key)
	r.versions.Forget(key)
	r.members.Forget(key)
	r.demands.Forget(key)
	r.nodes.Forget(key)
}

func (p *pass) nextLook() reconcile.Result {
	if p.memory.ledger.Awaiting() {
		p.alarm.At(p.now.Add(ledger.Patience))
	}
	p.alarm.At(p.now.Add(p.config.ClusterRecheck))
	return p.alarm.Result(time.Now())
}

// announce logs a step, and records it as an event.
func (p *pass) announce(ctx context.Context, reason, message string) {
	log.FromContext(ctx).Info(message, "reason", reason)
	p.events.Normal(p.cluster, reason, message)
}

// warn is announce for something that the user should look at.
func (p *pass) warn(ctx context.Context, reason, message string) {
	log.FromContext(ctx).Info(message, "reason", reason)
	p.events.Warning(p.cluster, reason, message)
}
