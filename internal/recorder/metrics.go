package recorder

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	runs         prometheus.Gauge
	failedWrites prometheus.Counter
	failedPulls  prometheus.Counter
	snapshots    prometheus.Histogram
}

// newMetrics registers nothing if the registry is nil.
func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	return &metrics{
		runs: factory.NewGauge(prometheus.GaugeOpts{
			Name: "heliostat_history_open_records",
			Help: "Jobs and clusters that are being recorded.",
		}),
		failedWrites: factory.NewCounter(prometheus.CounterOpts{
			Name: "heliostat_history_failed_writes_total",
			Help: "Times that a record could not be stored.",
		}),
		failedPulls: factory.NewCounter(prometheus.CounterOpts{
			Name: "heliostat_history_failed_pulls_total",
			Help: "Pulls from Ray that did not get everything.",
		}),
		snapshots: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "heliostat_history_snapshot_seconds",
			Help:    "How long the recorder took to answer a request for a last snapshot.",
			Buckets: []float64{1, 2, 5, 10, 20, 30},
		}),
	}
}
