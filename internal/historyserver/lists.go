package historyserver

import (
	"context"
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
)

// page chooses a part of one of an attempt's lists.
type page struct {
	at   historystore.Attempt
	name history.ListName
	// words are in lower case.
	words  []string
	offset int
	// limit is zero for all.
	limit int
}

func pageOf(c call) (page, error) {
	at, err := c.attempt()
	if err != nil {
		return page{}, err
	}
	name := history.ListName(c.PathValue("list"))
	limit := int64(defaultLimit)
	if name == history.Files {
		limit = 0
	}

	p := parameters{Values: c.query}
	chosen := page{
		at:     at,
		name:   name,
		words:  strings.Fields(strings.ToLower(p.text("search"))),
		offset: int(p.count("offset", 0)),
		limit:  int(p.count("limit", limit)),
	}
	return chosen, p.err
}

func (s *server) items(ctx context.Context, c call) (any, error) {
	p, err := pageOf(c)
	if err != nil {
		return nil, err
	}

	switch p.name {
	case history.Jobs:
		return readPage(ctx, s.store, p, jobTexts)
	case history.Nodes:
		return readPage(ctx, s.store, p, nodeTexts)
	case history.Actors:
		return readPage(ctx, s.store, p, actorTexts)
	case history.Tasks, history.FailedTasks:
		return readPage(ctx, s.store, p, taskTexts)
	case history.Files:
		files, err := readPage(ctx, s.store, p, fileTexts)
		for i := range files.Items {
			files.Items[i].Chunks = nil
		}
		return files, err
	default:
		return nil, notFound("an attempt has no list %q: ask for one of %v", p.name, history.ListNames)
	}
}

// readPage searches the texts of each item. After a search, the total is that of the matches.
func readPage[T any](ctx context.Context, store *historystore.Store, p page, texts func(T) []string) (history.List[T], error) {
	list, err := historystore.GetList[T](ctx, store, p.at, p.name)
	if err != nil {
		return list, err
	}

	list.Total = max(list.Total, len(list.Items))
	if len(p.words) > 0 {
		list.Items = slices.DeleteFunc(list.Items, func(item T) bool { return !hasAll(texts(item), p.words) })
		list.Total = len(list.Items)
	}
	list.Items = neverNil(list.Items[min(p.offset, len(list.Items)):])
	if p.limit > 0 {
		list.Items = list.Items[:min(p.limit, len(list.Items))]
	}
	return list, nil
}

func hasAll(texts, words []string) bool {
	text := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func jobTexts(j history.Job) []string {
	return []string{j.ID, j.Submission, j.Entrypoint, j.Status, j.Message}
}

func nodeTexts(n history.Node) []string {
	return []string{n.ID, n.Address, n.Pod, n.State, n.Message}
}

func actorTexts(a history.Actor) []string {
	return []string{a.ID, a.Class, a.Name, a.Job, a.State, a.Node, a.Pod, a.Error}
}

func taskTexts(t history.Task) []string {
	return []string{t.ID, t.Name, t.Job, t.Actor, t.State, t.Node, t.Pod, t.ErrorType, t.Error}
}

func fileTexts(f history.File) []string {
	return []string{string(f.Role), f.Pod, f.Name, f.Submission}
}
