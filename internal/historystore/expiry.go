package historystore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gocloud.dev/blob"

	"github.com/heliostat/heliostat/internal/history"
)

// Limits say how much is kept. Zero means no limit.
type Limits struct {
	MaxAge  time.Duration
	MaxSize int64
}

// Totals is what a store holds.
type Totals struct {
	Records int
	Size    int64
}

// Totals adds up the sizes as they were last measured.
func (s *Store) Totals() Totals {
	var totals Totals
	for _, run := range s.index.all() {
		totals.Records++
		totals.Size += run.Size
	}
	return totals
}

// Expire deletes the closed records that are past the limits, and says how many those were.
func (s *Store) Expire(ctx context.Context, limits Limits, now time.Time) (int, error) {
	failure := s.measureOpenRecords(ctx)

	deleted := 0
	for _, run := range dueToExpire(s.index.all(), limits, now) {
		// Deleting takes time, and meanwhile a job can be resumed.
		if current, _ := s.index.get(run.Key); !current.Closed {
			continue
		}
		if err := s.delete(ctx, *run); err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		deleted++
	}
	return deleted, failure
}

// dueToExpire makes room at the cost of the namespace that takes the most, so that no team can push out another's.
func dueToExpire(runs []*history.Summary, limits Limits, now time.Time) []*history.Summary {
	slices.SortFunc(runs, func(a, b *history.Summary) int { return endOf(a).Compare(endOf(b)) })

	var due []*history.Summary
	var total int64
	taken := map[string]int64{}
	oldestFirst := map[string][]*history.Summary{}
	for _, run := range runs {
		isTooOld := limits.MaxAge > 0 && now.Sub(endOf(run)) > limits.MaxAge
		if run.Closed && isTooOld {
			due = append(due, run)
			continue
		}
		total += run.Size
		taken[run.Namespace] += run.Size
		if run.Closed {
			oldestFirst[run.Namespace] = append(oldestFirst[run.Namespace], run)
		}
	}

	for limits.MaxSize > 0 && total > limits.MaxSize && len(oldestFirst) > 0 {
		largest := slices.MaxFunc(slices.Collect(maps.Keys(oldestFirst)), func(a, b string) int {
			return cmp.Or(cmp.Compare(taken[a], taken[b]), cmp.Compare(a, b))
		})
		// The excess can be in another namespace's open records, which cannot go yet.
		if taken[largest] <= limits.MaxSize/int64(len(taken)) {
			break
		}
		run := oldestFirst[largest][0]
		due = append(due, run)
		total -= run.Size
		taken[largest] -= run.Size

		oldestFirst[largest] = oldestFirst[largest][1:]
		if len(oldestFirst[largest]) == 0 {
			delete(oldestFirst, largest)
		}
	}
	return due
}

func endOf(run *history.Summary) time.Time {
	if run.End.IsZero() {
		return run.Updated
	}
	return run.End
}

// DeleteAttempt frees the lists and files of an attempt that its record no longer has.
func (s *Store) DeleteAttempt(ctx context.Context, at Attempt) error {
	return s.walk(ctx, at.folder(), func(object *blob.ListObject) error { return s.remove(ctx, object.Key) })
}

// delete takes the summary last, so that a deletion which was cut short is found and finished later.
func (s *Store) delete(ctx context.Context, run history.Summary) error {
	s.index.delete(run.Key)
	err := s.walk(ctx, folderOf(run.Key), func(object *blob.ListObject) error { return s.remove(ctx, object.Key) })
	if err == nil {
		err = errors.Join(s.removeDirectories(run.Key), s.remove(ctx, summaryPath(run.Key)))
	}
	if err != nil {
		s.index.put(run)
	}
	return err
}
