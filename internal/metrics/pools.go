package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

var (
	poolClusters = describe("heliostat_pool_clusters",
		"A RayClusterPool's clusters that are ready, starting or taken.", "state")
	poolWaitingJobs = describe("heliostat_pool_waiting_jobs",
		"Jobs that wait for one of a RayClusterPool's clusters.")
	poolReady = describe("heliostat_pool_ready",
		"Whether a RayClusterPool has the clusters that it should.", "reason")

	poolTakes = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "heliostat_pool_takes_total",
		Help: "Clusters that jobs have taken from a RayClusterPool. A hit was ready, and a miss was still starting.",
	}, []string{"namespace", "name", "result"})

	poolWait = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "heliostat_pool_wait_seconds",
		Help:    "Time from the start of a job's attempt until it had a cluster from its RayClusterPool.",
		Buckets: prometheus.ExponentialBuckets(0.25, 4, 8),
	}, []string{"namespace", "name"})
)

// PoolLister lists the pools of every namespace.
type PoolLister func(context.Context) ([]poolv1.RayClusterPool, error)

// CountTake records that a job has taken a cluster.
func CountTake(pool types.NamespacedName, warm bool, waitedSeconds float64) {
	hits := poolTakes.WithLabelValues(pool.Namespace, pool.Name, "hit")
	// Both series exist from the first take on, so that a ratio of them does.
	misses := poolTakes.WithLabelValues(pool.Namespace, pool.Name, "miss")
	if warm {
		hits.Inc()
	} else {
		misses.Inc()
	}
	poolWait.WithLabelValues(pool.Namespace, pool.Name).Observe(waitedSeconds)
}

// ForgetPool ends the series that count a deleted pool's takes.
func ForgetPool(pool types.NamespacedName) {
	labels := prometheus.Labels{"namespace": pool.Namespace, "name": pool.Name}
	poolTakes.DeletePartialMatch(labels)
	poolWait.DeletePartialMatch(labels)
}

func (o Objects) collectPools(ctx context.Context, out chan<- prometheus.Metric) {
	if o.Pools == nil {
		return
	}
	pools, _ := o.Pools(ctx) // an error would fail the whole page
	for i := range pools {
		series{out: out, object: &pools[i]}.pool(&pools[i].Status)
	}
}

func (s series) pool(status *poolv1.RayClusterPoolStatus) {
	s.gauge(poolClusters, float64(status.Ready), "ready")
	s.gauge(poolClusters, float64(status.Starting), "starting")
	s.gauge(poolClusters, float64(status.Taken), "taken")
	s.gauge(poolWaitingJobs, float64(status.WaitingJobs))

	readiness, ready := condition(status.Conditions, rayv1.ConditionReady)
	s.gauge(poolReady, oneIf(ready), readiness.Reason)
}
