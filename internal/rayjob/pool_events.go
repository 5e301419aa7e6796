package rayjob

import (
	"context"
	"math"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/poolwatch"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/warmpool"
)

// Most events wake only the front of a pool's queue, so that a long queue does not cost its length for each job.

// poolChanges wakes the whole queue when a pool comes, goes, is edited, or breaks.
func (r *reconciler) poolChanges() handler.EventHandler {
	wakeAll := func(ctx context.Context, pool client.Object, q queue) {
		r.wakeWaiting(ctx, client.ObjectKeyFromObject(pool), math.MaxInt, q)
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { wakeAll(ctx, e.Object, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wakeAll(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			edited := isEdited(e.ObjectOld, e.ObjectNew)
			if edited || holdUpOf(e.ObjectOld.(*poolv1.RayClusterPool)) != holdUpOf(e.ObjectNew.(*poolv1.RayClusterPool)) {
				wakeAll(ctx, e.ObjectNew, q)
			}
		},
	}
}

// holdUpOf is why a pool can make no cluster. It is empty if nothing keeps it from that.
func holdUpOf(pool *poolv1.RayClusterPool) cause.Cause {
	ready := meta.FindStatusCondition(pool.Status.Conditions, rayv1.ConditionReady)
	if ready == nil || (ready.Reason != reasons.InvalidRayClusterPoolSpec && !reasons.IsHoldUp(ready.Reason)) {
		return cause.Cause{}
	}
	return *cause.New(ready.Reason, ready.Message)
}

// stockChanges wakes the front of the queue when one of a pool's clusters changes, unless that is a job's affair.
func (r *reconciler) stockChanges() handler.EventHandler {
	wake := func(ctx context.Context, cluster client.Object, q queue) {
		r.wakeFront(ctx, cluster.GetNamespace(), poolwatch.OfCluster(cluster), q)
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { wake(ctx, e.Object, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wake(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if desired.IdleInPool(e.ObjectOld.(*rayv1.RayCluster)) || e.ObjectNew.GetDeletionTimestamp() != nil {
				wake(ctx, e.ObjectOld, q)
			}
		},
	}
}

// queueChanges wakes the front of the queue when a job joins or leaves it, or changes its choice.
func (r *reconciler) queueChanges() handler.EventHandler {
	wake := func(ctx context.Context, job client.Object, q queue) {
		if warmpool.Waits(job.(*rayv1.RayJob)) {
			r.wakeFront(ctx, job.GetNamespace(), poolwatch.OfJob(job), q)
		}
	}
	return handler.Funcs{
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wake(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if placeOf(e.ObjectOld.(*rayv1.RayJob)) != placeOf(e.ObjectNew.(*rayv1.RayJob)) {
				wake(ctx, e.ObjectOld, q)
				wake(ctx, e.ObjectNew, q)
			}
		},
	}
}

// place is all of a job that other jobs in a queue go by. It is empty for a job that is in none.
type place struct{ pool, choice string }

func placeOf(job *rayv1.RayJob) place {
	if !warmpool.Waits(job) {
		return place{}
	}
	return place{pool: job.Status.Pool.Name, choice: job.Status.Pool.Choice}
}

// wakeFront wakes the jobs that may get a cluster now, and those that are told their place.
func (r *reconciler) wakeFront(ctx context.Context, namespace, name string, q queue) {
	if name == "" {
		return
	}
	pool := client.ObjectKey{Namespace: namespace, Name: name}
	clusters, _ := r.pools.Clusters(ctx, pool) // a cache fails only while the operator stops
	front := placesShown
	for _, cluster := range clusters {
		if desired.IdleInPool(cluster) {
			front++
		}
	}
	r.wakeWaiting(ctx, pool, front, q)
}

func (r *reconciler) wakeWaiting(ctx context.Context, pool client.ObjectKey, most int, q queue) {
	jobs, _ := r.pools.Jobs(ctx, pool)
	waiting := warmpool.QueueOf(jobs, nil)
	for _, job := range waiting[:min(len(waiting), most)] {
		q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(job)})
	}
}
