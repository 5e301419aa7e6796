package historypull

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// pieceSize is how much of a file is read and stored at a time.
	pieceSize = 1 << 20

	// Pieces on their way take at most so many bytes, and as many again for their masked copies. A pod that stalls
	// holds its piece until it times out, so one namespace gets only a part of them.
	bytesInAll        = 12 * pieceSize
	bytesPerNamespace = 4 * pieceSize

	// mergesAtOnce bounds the lists that are in memory beside their stored copies.
	mergesAtOnce = 2
)

// memory is what all pulls share.
type memory struct {
	merges *semaphore.Weighted
	all    *semaphore.Weighted

	lock        sync.Mutex
	byNamespace map[string]*semaphore.Weighted
}

func newMemory() *memory {
	return &memory{
		merges:      semaphore.NewWeighted(mergesAtOnce),
		all:         semaphore.NewWeighted(bytesInAll),
		byNamespace: map[string]*semaphore.Weighted{},
	}
}

// take waits for room for a piece, and gives the function that frees it.
func (m *memory) take(ctx context.Context, namespace string, bytes int64) (free func(), err error) {
	own := m.shareOf(namespace)
	if err := own.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	if err := m.all.Acquire(ctx, bytes); err != nil {
		own.Release(bytes)
		return nil, err
	}
	return func() {
		m.all.Release(bytes)
		own.Release(bytes)
	}, nil
}

func (m *memory) shareOf(namespace string) *semaphore.Weighted {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.byNamespace[namespace] == nil {
		m.byNamespace[namespace] = semaphore.NewWeighted(bytesPerNamespace)
	}
	return m.byNamespace[namespace]
}
