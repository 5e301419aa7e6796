package apiserver

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func heapMiB() float64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// peakDuring gives how far the heap grows while work runs, garbage included.
func peakDuring(work func()) float64 {
	runtime.GC()
	before := heapMiB()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()

	peak := before
	for {
		select {
		case <-done:
			return peak - before
		case <-time.After(2 * time.Millisecond):
			peak = max(peak, heapMiB())
		}
	}
}

// BenchmarkStalledUploads has one caller send all but the end of 60 bodies. The heap includes the client's.
func BenchmarkStalledUploads(b *testing.B) {
	most := make([]byte, maxBody-10)
	for _, token := range []string{"wrong", "alice"} {
		b.Run(token, func(b *testing.B) {
			s := shared{Server: httptest.NewServer(sharedHandler(b, fakeKubernetes(), 0))}
			defer s.Close()

			for b.Loop() {
				b.ReportMetric(peakDuring(func() {
					ctx, cancel := context.WithTimeout(b.Context(), 5*time.Second)
					defer cancel()
					var uploads sync.WaitGroup
					for range 60 {
						body := io.MultiReader(bytes.NewReader(most), stalled(ctx))
						uploads.Go(func() { s.post(ctx, token, jobsPath, maxBody, body) })
					}
					uploads.Wait()
				}), "peak-MiB")
			}
		})
	}
}

// BenchmarkDenseBodies parses bodies of tiny values that nearly fill one caller's share of 64 MiB.
func BenchmarkDenseBodies(b *testing.B) {
	for name, body := range map[string]string{
		"JSON mappings": `{"a":[` + strings.Repeat(`{"a":1},`, 120_000) + `1]}`,
		"JSON numbers":  `{"a":[` + strings.Repeat(`999,`, 360_000) + `1]}`,
		"YAML mappings": "a: [" + strings.Repeat("{a},", 41_000) + "'*']",
		"YAML words":    "a: [" + strings.Repeat("a,", 94_000) + "'*']",
	} {
		b.Run(name, func(b *testing.B) {
			handler := sharedHandler(b, fakeKubernetes(), 0)
			for b.Loop() {
				request := httptest.NewRequest(http.MethodPost, jobsPath, strings.NewReader(body))
				request.Header.Set("Authorization", "Bearer alice")
				answer := httptest.NewRecorder()
				b.ReportMetric(peakDuring(func() { handler.ServeHTTP(answer, request) }), "peak-MiB")
				if answer.Code != http.StatusOK {
					b.Fatal(answer.Body)
				}
			}
		})
	}
}
