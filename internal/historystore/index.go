package historystore

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"github.com/heliostat/heliostat/internal/history"
)

// readsAtOnce is how many summaries are fetched together at the start.
const readsAtOnce = 16

// index has every summary, by namespace and ID. A summary in it is replaced, and never changed.
type index struct {
	lock        sync.RWMutex
	byNamespace map[string]map[string]*history.Summary
}

func newIndex() *index { return &index{byNamespace: map[string]map[string]*history.Summary{}} }

func (i *index) put(summary history.Summary) {
	summary.Clusters = slices.Clone(summary.Clusters)

	i.lock.Lock()
	defer i.lock.Unlock()
	if i.byNamespace[summary.Namespace] == nil {
		i.byNamespace[summary.Namespace] = map[string]*history.Summary{}
	}
	i.byNamespace[summary.Namespace][summary.ID] = &summary
}

func (i *index) get(key history.Key) (history.Summary, bool) {
	i.lock.RLock()
	defer i.lock.RUnlock()
	summary := i.byNamespace[key.Namespace][key.ID]
	if summary == nil {
		return history.Summary{}, false
	}
	return *summary, true
}

func (i *index) delete(key history.Key) {
	i.lock.Lock()
	defer i.lock.Unlock()
	delete(i.byNamespace[key.Namespace], key.ID)
	if len(i.byNamespace[key.Namespace]) == 0 {
		delete(i.byNamespace, key.Namespace)
	}
}

func (i *index) in(namespace string) []*history.Summary {
	i.lock.RLock()
	defer i.lock.RUnlock()
	return slices.Collect(maps.Values(i.byNamespace[namespace]))
}

func (i *index) all() []*history.Summary {
	i.lock.RLock()
	defer i.lock.RUnlock()
	var runs []*history.Summary
	for _, ofNamespace := range i.byNamespace {
		runs = slices.AppendSeq(runs, maps.Values(ofNamespace))
	}
	return runs
}

// resizeOpen leaves alone a record that has been closed meanwhile, which was measured then.
func (i *index) resizeOpen(key history.Key, size int64) {
	i.lock.Lock()
	defer i.lock.Unlock()
	if run := i.byNamespace[key.Namespace][key.ID]; run != nil && !run.Closed {
		resized := *run
		resized.Size = size
		i.byNamespace[key.Namespace][key.ID] = &resized
	}
}

// Namespaces lists those that have records.
func (s *Store) Namespaces() []string {
	s.index.lock.RLock()
	defer s.index.lock.RUnlock()
	return slices.Sorted(maps.Keys(s.index.byNamespace))
}

// Summary gives a record's summary from memory.
func (s *Store) Summary(key history.Key) (history.Summary, bool) { return s.index.get(key) }

// List gives a page of a namespace's runs from memory, with the latest start first.
func (s *Store) List(namespace string, query history.Query) history.List[history.Summary] {
	runs := slices.DeleteFunc(s.index.in(namespace), func(run *history.Summary) bool { return !query.Matches(run) })
	slices.SortFunc(runs, func(a, b *history.Summary) int {
		return cmp.Or(b.Start.Compare(a.Start), strings.Compare(a.ID, b.ID))
	})

	page := history.List[history.Summary]{Items: []history.Summary{}, Total: len(runs)}
	runs = runs[min(query.Offset, len(runs)):]
	if query.Limit > 0 {
		runs = runs[:min(query.Limit, len(runs))]
	}
	for _, run := range runs {
		page.Items = append(page.Items, *run)
	}
	return page
}

func (s *Store) loadSummaries(ctx context.Context) error {
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	err := s.walk(ctx, summariesPrefix, func(object *blob.ListObject) error {
		if strings.HasSuffix(object.Key, ".json") {
			reads.Go(func() error { return s.loadSummary(ctx, object.Key) })
		}
		return nil
	})
	return cmp.Or(reads.Wait(), err)
}

func (s *Store) loadSummary(ctx context.Context, path string) error {
	var summary history.Summary
	err := s.read(ctx, path, &summary)
	if errors.Is(err, errDamaged) || errors.Is(err, ErrNotFound) {
		slog.Warn("Leaving out a summary that cannot be read", "error", err)
		return nil
	}
	if err != nil {
		return err
	}
	s.index.put(summary)
	return nil
}
