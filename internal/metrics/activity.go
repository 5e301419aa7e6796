package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

var registered = promauto.With(runtimemetrics.Registry)

// These metrics count what this process has done, and start again from zero with it.
var (
	// RayRequests is labelled by api (jobs, serve, state, probe or other) and outcome (ok, refused or unreachable).
	RayRequests = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "heliostat_ray_request_duration_seconds",
		Help:    "Calls to Ray.",
		Buckets: prometheus.ExponentialBuckets(0.005, 4, 8),
	}, []string{"api", "outcome"})

	// TimeToReady is labelled by kind.
	TimeToReady = registered.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "heliostat_time_to_ready_seconds",
		Help:    "Time until a cluster is provisioned, a job is running, or a service is first ready.",
		Buckets: prometheus.ExponentialBuckets(5, 2, 10),
	}, []string{"kind"})

	// Upgrades is labelled by event.
	Upgrades = registered.NewCounterVec(prometheus.CounterOpts{
		Name: "heliostat_service_upgrades_total",
		Help: "Starts and ends of RayService upgrades and rollbacks.",
	}, []string{"event"})

	// CronRuns has no labels.
	CronRuns = registered.NewCounter(prometheus.CounterOpts{
		Name: "heliostat_cronjob_runs_total",
		Help: "RayJobs that RayCronJobs have made.",
	})
)

func init() {
	// KubeRay always serves these metrics of the Kubernetes client, so users' dashboards may rely on them.
	runtimemetrics.RegisterRESTClientMetrics(
		runtimemetrics.MetricRequestLatency,
		runtimemetrics.MetricDNSResolutionLatency,
		runtimemetrics.MetricRequestSize,
		runtimemetrics.MetricResponseSize,
		runtimemetrics.MetricRateLimiterLatency,
		runtimemetrics.MetricRequestRetry,
	)
}
