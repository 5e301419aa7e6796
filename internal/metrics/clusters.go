// Package metrics describes Ray objects to Prometheus. It reads them from the cache at each scrape, so
// a series survives a restart and ends with its object.
package metrics

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// cacheWait bounds a scrape that comes before the cache has filled.
const cacheWait = time.Second

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"name", "namespace", "uid"}, labels...), nil)
}

var (
	clusterInfo         = describe("kuberay_cluster_info", "A RayCluster exists.", "owner_kind")
	clusterProvisioned  = describe("kuberay_cluster_condition_provisioned", "Whether all of a RayCluster's pods have been ready.", "condition")
	provisionedDuration = describe("kuberay_cluster_provisioned_duration_seconds", "Time from a RayCluster's creation until it was provisioned.")
	certificateExpiry   = describe("heliostat_cluster_certificate_expiry_timestamp_seconds", "When the first certificate that a RayCluster's pods have loaded expires.")
)

// Clusters is a collector of the series about RayClusters.
type Clusters struct{ Cache client.Reader }

// Describe implements prometheus.Collector.
func (Clusters) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{clusterInfo, clusterProvisioned, provisionedDuration, certificateExpiry} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (c Clusters) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), cacheWait)
	defer cancel()
	var clusters rayv1.RayClusterList
	if c.Cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy) != nil {
		return // an error would fail the whole page, which some installs use as their probe
	}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			labels = append([]string{cluster.Name, cluster.Namespace, string(cluster.UID)}, labels...)
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
		}
		gauge(clusterInfo, 1, cmp.Or(cluster.Labels[rayv1.LabelOriginKind], "None"))
		condition := meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionProvisioned)
		provisioned := condition != nil && condition.Status == metav1.ConditionTrue
		gauge(clusterProvisioned, 1, strconv.FormatBool(provisioned))
		if provisioned {
			gauge(provisionedDuration, condition.LastTransitionTime.Sub(cluster.CreationTimestamp.Time).Seconds())
		}
		if tls := cluster.Status.TLS; tls != nil && tls.CertificateExpiry != nil {
			gauge(certificateExpiry, float64(tls.CertificateExpiry.Unix()))
		}
	}
}
