package integration

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestRedisClustersThatAreDeletedTogetherShareTheirListings(t *testing.T) {
	const clusters = 30
	h := start(t)
	for i := range clusters {
		name := fmt.Sprint("c", i)
		h.Create(fixture.Cluster(fixture.Named(name), fixture.Replicas(0), keysUnder(name)))
	}
	here := client.InNamespace(h.Namespace)
	h.Eventually(func(t *assert.CollectT) {
		var list rayv1.RayClusterList
		assert.NoError(t, admin.List(h.T.Context(), &list, here))
		for _, cluster := range list.Items {
			assert.NotEmpty(t, cluster.Status.Head.PodName)
		}
	})

	var listings atomic.Int32
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if readsClusters(request) && !request.URL.Query().Has("watch") {
			listings.Add(1)
		}
		return next.RoundTrip(request)
	})
	require.NoError(t, admin.DeleteAllOf(t.Context(), &rayv1.RayCluster{}, here))
	h.Eventually(func(t *assert.CollectT) {
		var jobs batchv1.JobList
		assert.NoError(t, admin.List(h.T.Context(), &jobs, here))
		assert.Len(t, jobs.Items, clusters)
	})
	assert.Positive(t, listings.Load())
	assert.Less(t, listings.Load(), int32(clusters/2))
}
