package raypoll

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

func idleHeadOnLoopback(b *testing.B) ray.Dashboard {
	server := httptest.NewServer((&fake.Scheduler{}).Around(http.NotFoundHandler()))
	b.Cleanup(server.Close)
	return ray.Dashboard{URL: server.URL}
}

// BenchmarkIdleRoundOfDemands includes a new connection, and the fake head's own work.
func BenchmarkIdleRoundOfDemands(b *testing.B) {
	poller := &Demands{HTTP: ray.DirectHTTP()}
	watch := &demandWatch{client: ray.Client{HTTP: poller.client(), Dashboard: idleHeadOnLoopback(b)}}
	b.ReportAllocs()
	for b.Loop() {
		require.False(b, watch.look(b.Context()).Failing)
	}
}

// BenchmarkMemoryOfIdleDemandFollowers measures the heap and the stacks once each of 500 heads has answered.
func BenchmarkMemoryOfIdleDemandFollowers(b *testing.B) {
	const heads = 500
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc + stats.StackInuse)
	}
	order := DemandsOrder{Dashboard: idleHeadOnLoopback(b)}

	for b.Loop() {
		head := newTestHead()
		poller := &Demands{Waker: head.waker(b.Context()), HTTP: ray.DirectHTTP()}
		before := inUse()
		for i := range heads {
			poller.Follow(types.NamespacedName{Namespace: "ns", Name: fmt.Sprint("c", i)}, order)
		}
		require.Eventually(b, func() bool { return head.wakes.Load() == heads }, time.Minute, time.Second)
		b.ReportMetric((inUse()-before)/heads/1024, "KiB/head")
	}
}
