package raypoll

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

var (
	key       = types.NamespacedName{Namespace: "ns", Name: "a"}
	dashboard = ray.Dashboard{URL: "http://127.0.0.1:8265"}
)

// testHead is a fake head that counts requests, and the wakes of the poller that asks it.
type testHead struct {
	jobs  *fake.Jobs
	serve *fake.Serve
	wakes atomic.Int32

	mutex    sync.Mutex
	requests map[string]int
	handler  http.Handler
}

func newTestHead() *testHead {
	h := &testHead{
		jobs:     &fake.Jobs{Session: "now", Startup: time.Second, Duration: time.Minute},
		serve:    &fake.Serve{},
		requests: map[string]int{},
	}
	h.answerWith(h.ray())
	return h
}

func (h *testHead) ray() http.Handler { return fake.Head(h.jobs, h.serve) }

func (h *testHead) answerWith(handler http.Handler) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.handler = handler
}

func (h *testHead) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	h.mutex.Lock()
	h.requests[request.Method+" "+request.URL.Path]++
	handler := h.handler
	h.mutex.Unlock()
	handler.ServeHTTP(w, request)
}

func (h *testHead) count(request string) int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.requests[request]
}

func (h *testHead) waker(ctx context.Context) Waker {
	return Waker{Context: ctx, Wake: func(types.NamespacedName) { h.wakes.Add(1) }}
}

func hang(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

func unavailable(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "starting", http.StatusServiceUnavailable)
}

// pass moves the virtual clock on, and lets the pollers finish what is due.
// synctest fails a test that leaves a goroutine behind, so each test also checks that the pollers end.
func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}
