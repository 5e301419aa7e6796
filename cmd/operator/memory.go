package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/heliostat/heliostat/internal/config"
)

const (
	// heapBudget keeps the whole process near 64 MiB. The heap stays within it for as long as that leaves leastSpare.
	heapBudget = 22 << 20
	leastSpare = 4 << 20
	// mostPercent keeps an operator with few objects well below the budget.
	mostPercent = 150
)

// tuneMemory leaves the collector alone if GOGC is set.
func tuneMemory(cfg *config.Config) {
	if os.Getenv("GOGC") == "" {
		afterEachCollection(func() { debug.SetGCPercent(gcPercent(liveBytes())) })
	}
	if cfg.PprofAddr == "" {
		runtime.MemProfileRate = 0 // nothing could read the samples
	}
}

// gcPercent is how far the heap may grow before the next collection. Past the budget each further live byte earns a
// spare one, so a large heap comes close to Go's default of 100.
func gcPercent(live int64) int {
	const fullAt = heapBudget - leastSpare
	spare := heapBudget - live
	if live > fullAt {
		spare = leastSpare + live - fullAt
	}
	return int(min(100*spare/max(live, 1), mostPercent))
}

func liveBytes() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64()) //nolint:gosec // No heap is that large.
}

// afterEachCollection makes an object that nothing refers to, whose clean-up therefore follows the next collection.
func afterEachCollection(do func()) {
	runtime.AddCleanup(new([64]byte), func(do func()) {
		do()
		afterEachCollection(do)
	}, do)
}
