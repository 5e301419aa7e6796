// Package raypool is the RayClusterPool controller. It only makes and deletes idle clusters: jobs take them themselves.
package raypool

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/poolwatch"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/statuspatch"
	"github.com/heliostat/heliostat/internal/validate"
)

type reconciler struct {
	apply.Applier
	config   *config.Config
	pools    *poolwatch.Pools
	events   events.Recorder
	statuses statuspatch.Writer
	memories memories
}

// Setup adds the controller to a manager.
func Setup(mgr manager.Manager, pools *poolwatch.Pools, cfg *config.Config) error {
	r := &reconciler{
		Applier: apply.NewApplier(mgr.GetClient(), mgr.GetAPIReader()),
		config:  cfg,
		pools:   pools,
		events:  events.Recorder{Sink: mgr.GetEventRecorder("rayclusterpool-controller")},
	}
	return builder.ControllerManagedBy(mgr).
		Named("rayclusterpool").
		WithOptions(backoff.ControllerOptions()).
		WatchesRawSource(pools.Source(&handler.EnqueueRequestForObject{})).
		Watches(&rayv1.RayCluster{}, wake(poolwatch.OfCluster)).
		Watches(&rayv1.RayJob{}, wake(poolwatch.OfJob)).
		Complete(r)
}

// wake wakes the pool that an object belongs to, or did before an update.
func wake(poolOf func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		pool := client.ObjectKey{Namespace: object.GetNamespace(), Name: poolOf(object)}
		if pool.Name == "" {
			return nil
		}
		return []reconcile.Request{{NamespacedName: pool}}
	})
}

// Reconcile observes, plans, acts and reports.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	pool, err := r.pools.Get(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	if pool == nil || pool.DeletionTimestamp != nil {
		r.forget(key) // the garbage collector deletes the idle clusters
		return reconcile.Result{}, nil
	}
	if r.statuses.Stale(pool) {
		return reconcile.Result{}, nil
	}
	r.statuses.Forget(key)

	memory := r.memories.of(pool)
	s, err := r.observe(ctx, pool, memory)
	if err != nil {
		return reconcile.Result{}, err
	}
	p := planPool(s)

	// A cache that lacks a cluster would have the pool make one too many.
	if p.create > 0 && !memory.cacheIsComplete() {
		s, err = r.observeAgain(ctx, s, memory)
		if err != nil {
			return reconcile.Result{}, err
		}
		p = planPool(s)
	}

	status := r.act(ctx, s, p, memory)
	if err := r.report(ctx, pool, status); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	return p.alarm.Result(time.Now()), nil
}

func (r *reconciler) forget(key client.ObjectKey) {
	r.statuses.Forget(key)
	r.memories.forget(key)
	metrics.ForgetPool(key)
}

// report stores a status that has changed, and then warns of what has newly gone wrong.
func (r *reconciler) report(ctx context.Context, pool *poolv1.RayClusterPool, status *poolv1.RayClusterPoolStatus) error {
	if equality.Semantic.DeepEqual(&pool.Status, status) {
		return nil
	}
	// Write changes its object, which must not be the cache's.
	if err := r.statuses.Write(ctx, r.Client, pool.DeepCopy(), status); err != nil {
		return err
	}

	for _, kind := range []string{rayv1.ConditionReady, rayv1.ConditionSpecWarning} {
		before := meta.FindStatusCondition(pool.Status.Conditions, kind)
		after := meta.FindStatusCondition(status.Conditions, kind)
		isNew := after != nil && (before == nil || before.Reason != after.Reason)
		if isNew && reasons.ClassOf(after.Reason) == reasons.ClassBroken {
			r.events.Warning(pool, after.Reason, after.Message)
		}
	}
	return nil
}

// findings validates a pool once for each edit.
func (r *reconciler) findings(pool *poolv1.RayClusterPool, memory *memory) validate.Result {
	if memory.findings == nil {
		memory.findings = new(validate.Pool(pool, r.config))
	}
	return *memory.findings
}
