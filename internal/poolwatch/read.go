package poolwatch

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

const poolIndex = "pool"

// All that these methods give is the caches' own, and must not be changed.

// Get is nil if the cache has no such pool.
func (p *Pools) Get(ctx context.Context, key client.ObjectKey) (*poolv1.RayClusterPool, error) {
	if !p.watched() {
		return nil, nil
	}
	pool := &poolv1.RayClusterPool{}
	if err := p.pools.Get(ctx, key, pool, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return pool, nil
}

// All lists the pools of every namespace.
func (p *Pools) All(ctx context.Context) ([]poolv1.RayClusterPool, error) {
	if !p.watched() {
		return nil, nil
	}
	var list poolv1.RayClusterPoolList
	err := p.pools.List(ctx, &list, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// Clusters lists those with a pool's label.
func (p *Pools) Clusters(ctx context.Context, pool client.ObjectKey) ([]*rayv1.RayCluster, error) {
	var list rayv1.RayClusterList
	err := p.others.List(ctx, &list, ofPool(pool)...)
	return Pointers(list.Items), err
}

// Jobs lists those that wait for a pool, or run on one of its clusters.
func (p *Pools) Jobs(ctx context.Context, pool client.ObjectKey) ([]*rayv1.RayJob, error) {
	var list rayv1.RayJobList
	err := p.others.List(ctx, &list, ofPool(pool)...)
	return Pointers(list.Items), err
}

func ofPool(pool client.ObjectKey) []client.ListOption {
	return []client.ListOption{
		client.InNamespace(pool.Namespace),
		client.MatchingFields{poolIndex: pool.Name},
		client.UnsafeDisableDeepCopy,
	}
}

// Pointers gives the items of a list as the pool's rules take them.
func Pointers[Item any](items []Item) []*Item {
	pointers := make([]*Item, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}

// OfCluster names the pool whose label a cluster bears, or is empty.
func OfCluster(cluster client.Object) string { return cluster.GetLabels()[rayv1.LabelPool] }

// OfJob names the pool that a job waits for or runs on. It is empty once the job has finished.
func OfJob(job client.Object) string {
	status := &job.(*rayv1.RayJob).Status
	finished := status.JobDeploymentStatus == rayv1.JobComplete || status.JobDeploymentStatus == rayv1.JobFailed
	if status.Pool == nil || finished {
		return ""
	}
	return status.Pool.Name
}

// namesOf makes an index that has no entry for the objects of no pool.
func namesOf(poolOf func(client.Object) string) client.IndexerFunc {
	return func(object client.Object) []string {
		if name := poolOf(object); name != "" {
			return []string{name}
		}
		return nil
	}
}
