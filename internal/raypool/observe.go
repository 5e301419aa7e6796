package raypool

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/poolwatch"
	"github.com/heliostat/heliostat/internal/validate"
)

// snapshot is everything that a plan is made from.
type snapshot struct {
	now      time.Time
	pool     *poolv1.RayClusterPool
	findings validate.Result
	// clusters have the pool's label.
	clusters []*rayv1.RayCluster
	// jobs wait for the pool, or run on its clusters.
	jobs []*rayv1.RayJob
	// refusal holds back the pool's writes until its time.
	refusal backoff.Refusal
}

func (r *reconciler) observe(ctx context.Context, pool *poolv1.RayClusterPool, memory *memory) (*snapshot, error) {
	key := client.ObjectKeyFromObject(pool)
	s := &snapshot{now: time.Now(), pool: pool, findings: r.findings(pool, memory)}

	var err error
	s.jobs, err = r.pools.Jobs(ctx, key)
	if err != nil {
		return nil, err
	}
	s.clusters, err = r.pools.Clusters(ctx, key)
	if err != nil {
		return nil, err
	}
	memory.noteCached(s.clusters, s.now)
	s.refusal = memory.refusal
	return s, nil
}

// observeAgain takes the clusters from the API server.
func (r *reconciler) observeAgain(ctx context.Context, cached *snapshot, memory *memory) (*snapshot, error) {
	var list rayv1.RayClusterList
	labelled := client.MatchingLabels{rayv1.LabelPool: cached.pool.Name}
	if err := r.Live.List(ctx, &list, client.InNamespace(cached.pool.Namespace), labelled); err != nil {
		return nil, err
	}

	s := *cached
	s.clusters = poolwatch.Pointers(list.Items)
	memory.noteListed(s.clusters, cached.clusters, s.now)
	s.refusal = memory.refusal
	return &s, nil
}
