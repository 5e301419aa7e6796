package recorder

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/heliostat/heliostat/internal/historystore"
)

const expiryInterval = time.Minute

// KeepExpiring deletes what is past the limits until the context ends.
func KeepExpiring(ctx context.Context, store *historystore.Store, limits historystore.Limits, registry prometheus.Registerer) {
	metrics := promauto.With(registry)
	records := metrics.NewGauge(prometheus.GaugeOpts{Name: "heliostat_history_records", Help: "Stored records."})
	bytes := metrics.NewGauge(prometheus.GaugeOpts{Name: "heliostat_history_bytes", Help: "The size of all records."})

	wait.UntilWithContext(ctx, func(ctx context.Context) {
		deleted, err := store.Expire(ctx, limits, time.Now())
		if err != nil && ctx.Err() == nil {
			slog.Error("Some records could not be expired", "error", err)
		}
		if deleted > 0 {
			slog.Info("Deleted expired records", "count", deleted)
		}

		totals := store.Totals()
		records.Set(float64(totals.Records))
		bytes.Set(float64(totals.Size))
	}, expiryInterval)
}
