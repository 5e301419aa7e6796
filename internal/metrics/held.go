package metrics

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/usage"
)

// maxOwner bounds a label whose value a user can choose.
const maxOwner = 256

func describeHeld(name, help string) *prometheus.Desc {
	desc := prometheus.NewDesc(name, help, []string{"name", "namespace", "kind", "owner"}, nil)
	described = append(described, desc)
	return desc
}

var (
	heldCPUs   = describeHeld("heliostat_held_cpus", "CPUs that an object's pods hold on nodes.")
	heldGPUs   = describeHeld("heliostat_held_gpus", "GPUs that an object's pods hold on nodes.")
	heldMemory = describeHeld("heliostat_held_memory_bytes", "Memory that an object's pods hold on nodes.")
)

// collectHeld emits nothing while a list cannot be read, since a zero would be false.
func (o Objects) collectHeld(ctx context.Context, out chan<- prometheus.Metric) {
	holdings, err := o.readHoldings(ctx)
	if err != nil {
		return
	}

	// Clipping can make two holders one, and a repeated series would fail the whole page.
	totals := map[usage.Holder]usage.Amounts{}
	for holder, holding := range holdings {
		holder.Owner = clip.Text(holder.Owner, maxOwner)
		totals[holder] = usage.Add(totals[holder], holding.Held)
	}

	for holder, held := range totals {
		labels := []string{holder.Name, holder.Namespace, holder.Kind, holder.Owner}
		rounded := usage.Round(held)
		out <- prometheus.MustNewConstMetric(heldCPUs, prometheus.GaugeValue, rounded.CPU, labels...)
		out <- prometheus.MustNewConstMetric(heldGPUs, prometheus.GaugeValue, rounded.GPU, labels...)
		out <- prometheus.MustNewConstMetric(heldMemory, prometheus.GaugeValue, held.MemoryGiB*usage.GiB, labels...)
	}
}

func (o Objects) readHoldings(ctx context.Context) (map[usage.Holder]*usage.Holding, error) {
	var pods corev1.PodList
	var clusters rayv1.RayClusterList
	var jobs rayv1.RayJobList
	err := errors.Join(
		o.Cache.List(ctx, &pods, client.UnsafeDisableDeepCopy),
		o.Cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy),
		o.Cache.List(ctx, &jobs, client.UnsafeDisableDeepCopy),
	)
	if err != nil {
		return nil, err
	}

	byUID := usage.Jobs{}
	for i := range jobs.Items {
		byUID[jobs.Items[i].UID] = &jobs.Items[i]
	}
	return usage.ByHolder(clusters.Items, byUID, pods.Items), nil
}
