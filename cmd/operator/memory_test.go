package main

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHeapKeepsToItsBudgetAndThenNearsGosDefault(t *testing.T) {
	for liveMiB, want := range map[int64]int{0: 150, 5: 150, 11: 100, 18: 22, 28: 50, 140: 90, 14_000: 99} {
		assert.Equal(t, want, gcPercent(liveMiB<<20), "%d MiB", liveMiB)
	}
}

func TestEveryCollectionIsFollowedUp(t *testing.T) {
	var calls atomic.Int32
	afterEachCollection(func() { calls.Add(1) })
	assert.Eventually(t, func() bool {
		runtime.GC()
		return calls.Load() >= 3
	}, time.Minute, time.Millisecond)
	assert.Positive(t, liveBytes())
}
