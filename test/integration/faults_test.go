package integration

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ledger"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func onPods(request *http.Request, method string) bool {
	return request.Method == method && strings.HasSuffix(request.URL.Path, "/pods")
}

func podCreations(writes []string) (n int) {
	for _, write := range writes {
		if strings.HasPrefix(write, http.MethodPost) && strings.HasSuffix(write, "/pods") {
			n++
		}
	}
	return n
}

// gatedBody holds a watch's events back while the gate is locked.
type gatedBody struct {
	io.ReadCloser
	gate *sync.RWMutex
}

func (b gatedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.gate.RLock()
	defer b.gate.RUnlock()
	return n, err
}

func (h *harness) holdPodEvents(gate *sync.RWMutex) {
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && onPods(request, http.MethodGet) && request.URL.Query().Has("watch") {
			response.Body = gatedBody{response.Body, gate}
		}
		return response, err
	})
}

func TestLaggingCacheMakesNoSurplusPod(t *testing.T) {
	h := newHarness(t)
	h.config.ClusterRecheck = 100 * time.Millisecond
	var gate sync.RWMutex
	h.holdPodEvents(&gate)
	h.startOperator()
	h.CreateCluster(fixture.Suspend(true), fixture.Replicas(2), fixture.Hosts(2))
	h.awaitExists("c-head-svc", h.service("c-head-svc"))

	gate.Lock()
	h.Edit(fixture.Suspend(false))
	time.Sleep(ledger.Patience + 2*time.Second)
	gate.Unlock()
	h.settle()
	assert.Equal(t, 5, podCreations(h.takeWrites()))
}

func TestHeadThatTheCacheHasNotSeenIsNotMadeAgain(t *testing.T) {
	h := newHarness(t)
	var gate sync.RWMutex
	h.holdPodEvents(&gate)
	h.startOperator()
	h.CreateCluster(fixture.Suspend(true), fixture.Replicas(0))
	h.awaitExists("c-head-svc", h.service("c-head-svc"))

	gate.Lock()
	builder := desired.Builder{Cluster: h.Cluster(), Config: h.config}
	h.Create(builder.Pod(rayspec.Head(&builder.Cluster.Spec), desired.Slot{Suffix: "older"}))
	h.Edit(fixture.Suspend(false))
	time.Sleep(2 * time.Second)
	gate.Unlock()
	h.settle()
	assert.Zero(t, podCreations(h.takeWrites()))
}

func TestHeadsOfANamespaceAreListedOnce(t *testing.T) {
	h := newHarness(t)
	var lists atomic.Int32
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if onPods(request, http.MethodGet) && strings.Contains(request.URL.Query().Get("labelSelector"), "=head") {
			lists.Add(1)
		}
		return next.RoundTrip(request)
	})
	h.startOperator()
	for i := range 5 {
		cluster := fixture.Cluster(fixture.Replicas(0))
		cluster.Name = fmt.Sprint("c", i)
		h.Create(cluster)
	}
	created := 0
	require.Eventually(t, func() bool { created += podCreations(h.takeWrites()); return created == 5 }, time.Minute, 50*time.Millisecond)
	assert.EqualValues(t, 1, lists.Load())
}

func TestCreationThatFailsYetTakesEffectIsNotRepeated(t *testing.T) {
	h := newHarness(t)
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && onPods(request, http.MethodPost) {
			_ = response.Body.Close()
			return nil, errors.New("the answer was lost")
		}
		return response, err
	})
	h.startOperator()
	h.CreateCluster(fixture.Replicas(2))
	h.settle()
	assert.Equal(t, 3, podCreations(h.takeWrites()))
}

// A head whose creation was in doubt leaves its name to the next one, which a lagging cache then takes for the old.
func TestHeadThatReusesANameIsNotMadeTwice(t *testing.T) {
	h := newHarness(t)
	h.config.ClusterRecheck = 100 * time.Millisecond
	var gate sync.RWMutex
	var creations atomic.Int32
	holdEvents := sync.OnceFunc(gate.Lock)
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method == http.MethodDelete {
			holdEvents()
		}
		response, err := next.RoundTrip(request)
		switch {
		case err != nil:
			return nil, err
		case onPods(request, http.MethodGet) && request.URL.Query().Has("watch"):
			response.Body = gatedBody{response.Body, &gate}
		case onPods(request, http.MethodPost):
			if creations.Add(1) == 1 {
				_ = response.Body.Close()
				return nil, errors.New("the answer was lost")
			}
		}
		return response, nil
	})
	h.startOperator()
	h.CreateCluster(fixture.Replicas(0))
	h.settle()

	first := h.Pods(head)[0]
	h.setStatus(first, corev1.PodStatus{Phase: corev1.PodFailed})
	h.Eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, creations.Load(), int32(2)) })
	time.Sleep(2 * time.Second)
	assert.Len(t, h.Pods(head), 1)

	// A failed head that is yet to be deleted would count as a second one too.
	h.setStatus(h.Pods(head)[0], corev1.PodStatus{Phase: corev1.PodFailed})
	time.Sleep(2 * time.Second)
	assert.Len(t, h.Pods(head), 1)

	gate.Unlock()
	h.Eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, creations.Load(), int32(3)) })
	h.settle()
	assert.EqualValues(t, 3, creations.Load())
}

func TestCreationThatIsLostIsRepeated(t *testing.T) {
	h := newHarness(t)
	var lost atomic.Bool
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if onPods(request, http.MethodPost) && !lost.Swap(true) {
			return nil, errors.New("the request was lost")
		}
		return next.RoundTrip(request)
	})
	h.startOperator()
	h.CreateCluster(fixture.Replicas(0))
	h.settle()
	assert.Equal(t, 2, podCreations(h.takeWrites()))
}

func TestReadinessWaitsForTheCachesAndTheLeaseIsReleased(t *testing.T) {
	h := newHarness(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	h.config.ProbeAddr, h.config.EnableLeaderElection, h.config.LeaderElectionNamespace = listener.Addr().String(), true, h.Namespace
	h.grant("lease-rules")
	listing := make(chan struct{})
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if onPods(request, http.MethodGet) {
			<-listing
		}
		return next.RoundTrip(request)
	})
	h.startOperator()
	awaitProbe := func(path string, code int) {
		h.Eventually(func(t *assert.CollectT) {
			response, err := http.Get("http://" + h.config.ProbeAddr + path)
			require.NoError(t, err)
			assert.NoError(t, response.Body.Close())
			assert.Equal(t, code, response.StatusCode)
		})
	}
	awaitProbe("/healthz", http.StatusOK)
	awaitProbe("/readyz", http.StatusInternalServerError)
	close(listing)
	awaitProbe("/readyz", http.StatusOK)

	lease := &coordinationv1.Lease{}
	h.awaitExists(config.LeaseName, lease)
	assert.NotEmpty(t, *lease.Spec.HolderIdentity)
	h.CreateCluster()
	h.settle()
	h.stop()
	require.NoError(t, h.Get(config.LeaseName, lease))
	assert.Empty(t, *lease.Spec.HolderIdentity)
}
