package integration

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

const cleanupJob = "c-redis-cleanup"

func keysUnder(storageNamespace string) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		fixture.Redis("redis:6379")(c)
		c.Spec.GcsFaultToleranceOptions.ExternalStorageNamespace = storageNamespace
	}
}

func readsClusters(request *http.Request) bool {
	return request.Method == http.MethodGet && strings.HasSuffix(request.URL.Path, "/rayclusters")
}

func (h *harness) createTwin() { h.Create(fixture.Cluster(fixture.Named("twin"), keysUnder("shared"))) }

// assertKeysAreLeft waits for the cluster's deletion, and checks that no Job is there to remove its keys.
func (h *harness) assertKeysAreLeft() {
	h.T.Helper()
	h.AwaitEvent("RedisKeysLeftBehind")
	assert.Error(h.T, h.Get(cleanupJob, &batchv1.Job{}))
}

func TestRedisCleanupSparesAClusterThatTheCacheHasNotSeen(t *testing.T) {
	h := newHarness(t)
	var gate sync.RWMutex
	h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && readsClusters(request) && request.URL.Query().Has("watch") {
			response.Body = gatedBody{response.Body, &gate}
		}
		return response, err
	})
	h.startOperator()
	h.CreateCluster(keysUnder("shared"))
	h.settle()
	release := h.hold(h.Pods(head)[0])
	h.Delete(h.Cluster())
	h.AwaitPods(all, 0)

	gate.Lock()
	defer gate.Unlock()
	h.createTwin()
	release()
	h.assertKeysAreLeft()
}

func TestRedisCleanupWaitsWhileAListFails(t *testing.T) {
	for name, fails := range map[string]func(*http.Request) bool{
		"clusters": readsClusters,
		"pods":     func(request *http.Request) bool { return onPods(request, http.MethodGet) },
	} {
		t.Run(name, func(t *testing.T) {
			h := startReady(t, keysUnder("shared"))
			var failures atomic.Int32
			h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if fails(request) && !request.URL.Query().Has("watch") {
					failures.Add(1)
					return nil, errors.New("the request was lost")
				}
				return next.RoundTrip(request)
			})
			h.Delete(h.Cluster())
			h.Eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, failures.Load(), int32(3)) })
			assert.Error(t, h.Get(cleanupJob, &batchv1.Job{}))

			h.inject(nil)
			h.awaitExists(cleanupJob, &batchv1.Job{})
		})
	}
}

func TestRedisCleanupSparesAHeadWhoseSpecHasMovedOn(t *testing.T) {
	h := start(t)
	h.CreateCluster(fixture.Named("twin"), keysUnder("shared"))
	h.settle()
	h.Edit(keysUnder("its-own"))

	h.CreateCluster(keysUnder("shared"))
	h.settle()
	h.Delete(h.Cluster())
	h.assertKeysAreLeft()
}

// In a foreground deletion the Job has no owner, so the garbage collector would not stop it.
func TestRedisCleanupStopsWhenAnotherClusterTakesTheKeys(t *testing.T) {
	h := startReady(t, keysUnder("shared"))
	h.Delete(h.Cluster(), client.PropagationPolicy(metav1.DeletePropagationForeground))
	job := &batchv1.Job{}
	h.awaitExists(cleanupJob, job)
	require.Empty(t, job.OwnerReferences)
	h.quiet()

	h.createTwin()
	h.assertKeysAreLeft()
}
