package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/heliostat/heliostat/internal/config"
)

// gcPercent is half of Go's default. The heap is mostly caches, and memory is what a pod reserves all day, while the
// collector is busy only when many objects change.
const gcPercent = 50

// tuneMemory leaves the collector alone if GOGC is set.
func tuneMemory(cfg *config.Config) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if cfg.PprofAddr == "" {
		runtime.MemProfileRate = 0 // nothing could read the samples
	}
}
