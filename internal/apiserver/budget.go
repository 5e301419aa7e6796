package apiserver

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// bodyMemory is what all request bodies may hold together, parsed or not. With the garbage collector's headroom, it
// fits the chart's limit of 512 MiB.
const bodyMemory = 128 << 20

// budget shares memory among callers. Nobody may hold more than stays free, so one caller gets half at most, the next
// half of the rest, and there is room left for a newcomer.
type budget struct {
	size int64

	lock sync.Mutex
	free int64
	held map[string]int64
}

func newBudget(size int64) *budget {
	return &budget{size: size, free: size, held: map[string]int64{}}
}

// reservation is what one request has taken from a budget.
type reservation struct {
	budget *budget
	holder string
	size   int64
	// isReleased is checked because a gRPC method can outlast its request.
	isReleased bool
}

// grow takes more memory, or fails at once.
func (r *reservation) grow(more int64) error {
	b := r.budget
	b.lock.Lock()
	defer b.lock.Unlock()

	if r.isReleased {
		return context.Canceled
	}
	if r.size+more > b.size/2 {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf(
			"the body has too many values to parse in %d MiB: make it smaller, or send YAML as JSON", b.size/2>>20))
	}
	if b.held[r.holder]+more > b.free-more {
		const retryAfterSeconds = 1
		return apierrors.NewTooManyRequests(
			"your share of the memory for request bodies is used up: send fewer at a time, and try again", retryAfterSeconds)
	}

	b.free -= more
	b.held[r.holder] += more
	r.size += more
	return nil
}

func (r *reservation) release() {
	b := r.budget
	b.lock.Lock()
	defer b.lock.Unlock()

	b.free += r.size
	b.held[r.holder] -= r.size
	if b.held[r.holder] == 0 {
		delete(b.held, r.holder)
	}
	r.size = 0
	r.isReleased = true
}
