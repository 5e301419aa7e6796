package historypull

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
)

// shortestPause spares small lists any pause, so that they are always current.
const shortestPause = 5 * time.Second

// list is one of an attempt's stored lists. Ray forgets records, so an answer is merged into it and never replaces it.
type list[T any] struct {
	name history.ListName
	// what names it in a Cut.
	what string
	most int
	key  func(T) string
	// rank puts first the items that are most worth keeping.
	rank func(a, b T) int
	// order is that in which they are stored. It is rank if it is nil.
	order func(a, b T) int
	// isFinal is true of an item that Ray will not change again.
	isFinal func(T) bool

	// digest is that of the last answer that was merged. kept and total are the stored list's since then.
	digest      [sha256.Size]byte
	kept, total int
	// due is when the head may next be asked.
	due time.Time
}

func (l *list[T]) isDue(depth Depth) bool { return depth == Last || !time.Now().Before(l.due) }

// pause spaces out the questions by what the last one has cost the head.
func (l *list[T]) pause(length time.Duration) {
	if length >= shortestPause {
		l.due = time.Now().Add(length)
	}
}

// add keeps the best of any number of items, in bounded memory.
func (l *list[T]) add(answer *history.List[T], item T) {
	answer.Total++
	answer.Items = append(answer.Items, item)
	if len(answer.Items) > 2*l.most {
		answer.Items = l.best(answer.Items, l.most)
	}
}

func (l *list[T]) best(items []T, most int) []T {
	slices.SortFunc(items, l.rank)
	return slices.Delete(items, min(len(items), most), len(items))
}

// store merges an answer into the stored list. It gives the outcome, or nil if the answer was the same as the last.
func (l *list[T]) store(ctx context.Context, p *pull, answer history.List[T]) ([]T, error) {
	if err := p.memory.merges.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.memory.merges.Release(1)

	answer.Items = l.best(answer.Items, l.most)
	digest := digestOf(answer)
	if digest == l.digest {
		return nil, nil
	}

	stored, err := historystore.GetList[T](ctx, p.store, p.at, l.name)
	if err != nil {
		return nil, ofStore(err)
	}
	merged := l.merge(stored, answer)
	if digestOf(merged) != digestOf(stored) {
		if err := historystore.PutList(ctx, p.store, p.at, l.name, merged); err != nil {
			return nil, ofStore(err)
		}
		p.changes.Add(1)
	}
	l.digest = digest
	l.kept = len(merged.Items)
	l.total = merged.Total
	return merged.Items, nil
}

// merge fills the room that an answer leaves with the stored items that it lacks.
func (l *list[T]) merge(stored, answer history.List[T]) history.List[T] {
	items := make([]T, 0, len(answer.Items))
	places := make(map[string]int, len(answer.Items))
	for _, item := range answer.Items {
		if _, isRepeat := places[l.key(item)]; !isRepeat {
			places[l.key(item)] = len(items)
			items = append(items, item)
		}
	}

	var forgotten []T
	for _, item := range stored.Items {
		place, isListed := places[l.key(item)]
		if !isListed {
			forgotten = append(forgotten, item)
		} else if l.isFinal(item) && !l.isFinal(items[place]) {
			items[place] = item
		}
	}
	total := max(stored.Total, answer.Total, len(items)+len(forgotten))
	items = append(items, l.best(forgotten, l.most-len(items))...)

	slices.SortFunc(items, l.rank)
	if l.order != nil {
		slices.SortStableFunc(items, l.order)
	}
	return history.List[T]{Items: items, Total: total}
}

// report sets or clears the list's Cut, after a try to read and store it.
func (l *list[T]) report(p *pull, err error) {
	switch {
	case err != nil:
		p.fail(fmt.Errorf("pulling the %s: %w", l.what, err))
		p.cuts.set(l.what, "The latest changes are missing, because "+p.explain(err)+".")
	case l.total > l.kept:
		const text = "The record has %d of %d. A list holds at most %d, and Ray forgets old ones."
		p.cuts.set(l.what, fmt.Sprintf(text, l.kept, l.total, l.most))
	default:
		p.cuts.clear(l.what)
	}
}

func digestOf[T any](list history.List[T]) [sha256.Size]byte {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	// An item that cannot be encoded fails later, when the list is stored.
	_ = encoder.Encode(list.Total)
	for i := range list.Items {
		_ = encoder.Encode(&list.Items[i])
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
