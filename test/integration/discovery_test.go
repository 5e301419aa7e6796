package integration

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/test/fixture"
)

// Other tests install the optional kinds, and this one needs some to be missing.
func TestAStalledLookForAnOptionalKindHoldsUpNoOtherCluster(t *testing.T) {
	h := newSerialHarness(t)
	h.startOperator()
	h.CreateCluster(fixture.Replicas(0))
	h.settle()
	h.quiet()

	var stalled atomic.Bool
	release := make(chan struct{})
	defer close(release)
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		isDiscovery := request.Method == http.MethodGet && !strings.Contains(request.URL.Path, "/namespaces/")
		if isDiscovery && stalled.CompareAndSwap(false, true) {
			<-release
		}
		return next.RoundTrip(request)
	})
	time.Sleep(optional.Recheck)
	h.Edit(fixture.Replicas(1))
	require.Eventually(t, stalled.Load, h.Patience, 50*time.Millisecond)

	other := fixture.Cluster(fixture.Replicas(0))
	other.Name = "other"
	h.Create(other)
	require.Eventually(t, func() bool {
		stored := &rayv1.RayCluster{}
		return h.Get("other", stored) == nil && stored.Status.ObservedGeneration == 1
	}, h.Patience/2, 100*time.Millisecond)
}
