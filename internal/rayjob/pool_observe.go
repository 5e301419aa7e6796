package rayjob

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/warmpool"
)

// errStaleJob ends a pass whose copy of the job is behind. The newer one wakes the controller.
var errStaleJob = errors.New("the cached RayJob is not the stored one")

// poolView is what a job without a cluster sees of its pool.
type poolView struct {
	name string
	// object is nil if there is no such pool. unusable is why none can be read.
	object   *poolv1.RayClusterPool
	unusable error

	clusters []*rayv1.RayCluster
	jobs     []*rayv1.RayJob
	// chosen is the cluster in status.pool.choice, as the API server has it.
	chosen *rayv1.RayCluster
	// cacheIsBehind tells that a cache has yet to show a change of the chosen cluster, or of the pool.
	cacheIsBehind bool
}

// observePool is nil unless the job waits for a pool, or is new and names one.
func (r *reconciler) observePool(ctx context.Context, job *rayv1.RayJob) (*poolView, error) {
	view := &poolView{}
	choice := ""
	if warmpool.Waits(job) {
		view.name = job.Status.Pool.Name
		choice = job.Status.Pool.Choice
	} else if job.Status.JobDeploymentStatus == "" {
		view.name = rayspec.PoolOf(&job.Spec)
	}
	if view.name == "" {
		return nil, nil
	}

	key := client.ObjectKey{Namespace: job.Namespace, Name: view.name}
	var err error
	view.clusters, err = r.pools.Clusters(ctx, key)
	if err != nil {
		return nil, err
	}
	view.jobs, err = r.pools.Jobs(ctx, key)
	if err != nil {
		return nil, err
	}
	if choice != "" {
		err = r.observeChoice(ctx, job, view)
	}
	if err != nil {
		return nil, err
	}

	view.unusable = r.pools.Unusable(ctx)
	if view.unusable == nil {
		err = r.findPool(ctx, key, view)
	}
	return view, err
}

// observeChoice goes past the cache. A job that dropped a choice which it had taken, or took one that it had dropped,
// would own a cluster that its status does not name.
func (r *reconciler) observeChoice(ctx context.Context, job *rayv1.RayJob, view *poolView) error {
	stored, err := apply.Find[rayv1.RayJob](ctx, r.getLive, job.Namespace, job.Name)
	if err != nil {
		return err
	}
	if stored == nil || stored.ResourceVersion != job.ResourceVersion {
		return errStaleJob
	}

	choice := job.Status.Pool.Choice
	view.chosen, err = apply.Find[rayv1.RayCluster](ctx, r.getLive, job.Namespace, choice)
	if i := slices.IndexFunc(view.clusters, func(cached *rayv1.RayCluster) bool { return cached.Name == choice }); i >= 0 {
		cached := view.clusters[i]
		changed := view.chosen == nil || view.chosen.ResourceVersion != cached.ResourceVersion
		view.cacheIsBehind = changed && desired.IdleInPool(cached)
		view.clusters = slices.Delete(view.clusters, i, i+1)
	}
	if view.chosen != nil {
		view.clusters = append(view.clusters, view.chosen)
	}
	return err
}

// findPool asks the API server before a take, and about a pool that the cache lacks, because a pool and its job are
// often applied together. A pool that is being deleted counts as gone.
func (r *reconciler) findPool(ctx context.Context, key client.ObjectKey, view *poolView) error {
	cached, err := r.pools.Get(ctx, key)
	pool := cached
	if cached == nil || view.chosen != nil {
		pool, err = apply.Find[poolv1.RayClusterPool](ctx, r.getLive, key.Namespace, key.Name)
	}
	if cached != nil && (pool == nil || isEdited(cached, pool)) {
		view.cacheIsBehind = true
	}
	if pool != nil && pool.DeletionTimestamp == nil {
		view.object = pool
	}
	return err
}

func isEdited(before, after client.Object) bool {
	return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID()
}

// confirmTaken asks again about a taken cluster that the cache still shows as the pool's. It is nil for one that is
// no longer the job's.
func (r *reconciler) confirmTaken(ctx context.Context, job *rayv1.RayJob, cached *rayv1.RayCluster) (*rayv1.RayCluster, error) {
	if cached == nil || job.Status.Pool == nil || metav1.IsControlledBy(cached, job) {
		return cached, nil
	}
	cluster, err := apply.Find[rayv1.RayCluster](ctx, r.getLive, cached.Namespace, cached.Name)
	if cluster == nil || !metav1.IsControlledBy(cluster, job) {
		return nil, err
	}
	return cluster, nil
}

func (r *reconciler) getLive(ctx context.Context, key client.ObjectKey, object client.Object) error {
	return r.Live.Get(ctx, key, object)
}
