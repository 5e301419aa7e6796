package historystore

import (
	"context"
	"strings"
	"sync"

	"gocloud.dev/blob"

	"github.com/heliostat/heliostat/internal/history"
)

// measureAfter is how many bytes are written to an open record before it is measured again. A cloud charges for lists.
const measureAfter = 1 << 20

// growth counts the bytes written to each record's folder since it was measured.
type growth struct {
	lock    sync.Mutex
	written map[history.Key]int64
}

func (g *growth) add(path string, bytes int) {
	rest, isInRecord := strings.CutPrefix(path, recordsPrefix)
	if !isInRecord {
		return
	}
	namespace, rest, _ := strings.Cut(rest, "/")
	id, _, _ := strings.Cut(rest, "/")

	g.lock.Lock()
	defer g.lock.Unlock()
	g.written[history.Key{Namespace: namespace, ID: id}] += int64(bytes)
}

func (g *growth) of(key history.Key) int64 {
	g.lock.Lock()
	defer g.lock.Unlock()
	return g.written[key]
}

func (g *growth) forget(key history.Key) {
	g.lock.Lock()
	defer g.lock.Unlock()
	delete(g.written, key)
}

func (s *Store) measure(ctx context.Context, key history.Key) (int64, error) {
	var size int64
	err := s.walk(ctx, folderOf(key), func(object *blob.ListObject) error {
		size += object.Size
		return nil
	})
	if err == nil {
		s.growth.forget(key)
	}
	return size, err
}

// measureOpenRecords changes only the summaries in memory. Each record's writer stores the size with its next change.
func (s *Store) measureOpenRecords(ctx context.Context) error {
	for _, run := range s.index.all() {
		isStale := run.Size == 0 || s.growth.of(run.Key) >= measureAfter
		if run.Closed || !isStale {
			continue
		}
		size, err := s.measure(ctx, run.Key)
		if err != nil {
			return err
		}
		s.index.resizeOpen(run.Key, size)
	}
	return nil
}
