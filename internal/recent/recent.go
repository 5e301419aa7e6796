// Package recent lets a controller's workers share an answer from the API server, with no lock held while it is asked.
package recent

import (
	"context"
	"sync"
	"time"
)

// Forever is the lifetime of an answer that cannot change.
const Forever = 100 * 365 * 24 * time.Hour

// Question gives a new answer, and how long that holds. last is the zero value at first.
type Question[T any] func(last T) (answer T, lifetime time.Duration)

// Answer is the latest answer to one question. The zero value is ready.
type Answer[T any] struct {
	mutex   sync.Mutex
	value   T
	expires time.Time
	asking  bool
	// answered is closed once there is a first answer.
	answered chan struct{}
}

// Get asks again if the answer has expired. Meanwhile other callers get the last answer, and wait only if there is
// none yet. The error is the context's.
func (a *Answer[T]) Get(ctx context.Context, ask Question[T]) (T, error) {
	if a.takeTurn() {
		a.renew(ask)
	}
	if a.hasAnswer() {
		return a.last(), nil
	}

	select {
	case <-a.answered:
		return a.last(), nil
	case <-ctx.Done():
		return a.last(), ctx.Err()
	}
}

// takeTurn gives the question to the caller, unless the answer still holds or someone else is asking.
func (a *Answer[T]) takeTurn() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.answered == nil {
		a.answered = make(chan struct{})
	}
	if a.asking || time.Now().Before(a.expires) {
		return false
	}
	a.asking = true
	return true
}

func (a *Answer[T]) renew(ask Question[T]) {
	defer a.endTurn() // a controller survives a panic, and must then be able to ask again
	value, lifetime := ask(a.last())

	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.value = value
	a.expires = time.Now().Add(lifetime)
	if !a.hasAnswer() {
		close(a.answered)
	}
}

func (a *Answer[T]) endTurn() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.asking = false
}

func (a *Answer[T]) hasAnswer() bool {
	select {
	case <-a.answered:
		return true
	default:
		return false
	}
}

func (a *Answer[T]) last() T {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.value
}
