package recorder

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// namespacesToFill is how many namespaces it takes to use up all turns.
const namespacesToFill = 3

// turns bounds how much of some work is under way, and keeps one team's slow heads from taking all of it.
type turns struct {
	all   *semaphore.Weighted
	share int64

	lock        sync.Mutex
	byNamespace map[string]*semaphore.Weighted
}

func newTurns(atOnce int64) *turns {
	return &turns{
		all:         semaphore.NewWeighted(atOnce),
		share:       atOnce / namespacesToFill,
		byNamespace: map[string]*semaphore.Weighted{},
	}
}

func (t *turns) take(ctx context.Context, namespace string) (release func(), err error) {
	own := t.of(namespace)
	if err := own.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := t.all.Acquire(ctx, 1); err != nil {
		own.Release(1)
		return nil, err
	}
	return func() {
		t.all.Release(1)
		own.Release(1)
	}, nil
}

func (t *turns) of(namespace string) *semaphore.Weighted {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.byNamespace[namespace] == nil {
		t.byNamespace[namespace] = semaphore.NewWeighted(t.share)
	}
	return t.byNamespace[namespace]
}
