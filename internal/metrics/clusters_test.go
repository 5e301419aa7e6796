package metrics

import (
	"context"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/fixture"
)

type oneCluster struct {
	client.Reader
	cluster *rayv1.RayCluster
}

func (c oneCluster) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*rayv1.RayClusterList).Items = []rayv1.RayCluster{*c.cluster}
	return nil
}

func TestClusterSeries(t *testing.T) {
	at := func(seconds int64) metav1.Time { return metav1.NewTime(time.Unix(seconds, 0)) }
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(Clusters{oneCluster{cluster: fixture.Cluster(func(c *rayv1.RayCluster) {
		c.CreationTimestamp, c.Status.TLS = at(100), &rayv1.TLSStatus{CertificateExpiry: new(at(9000))}
		c.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionProvisioned, Status: metav1.ConditionTrue, LastTransitionTime: at(112)}}
	})}})
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		values[family.GetName()] = family.GetMetric()[0].GetGauge().GetValue()
	}
	assert.Equal(t, map[string]float64{
		"kuberay_cluster_info": 1, "kuberay_cluster_condition_provisioned": 1, "kuberay_cluster_provisioned_duration_seconds": 12,
		"heliostat_cluster_certificate_expiry_timestamp_seconds": 9000,
	}, values)
}
