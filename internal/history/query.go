package history

import (
	"slices"
	"strings"
	"time"
)

// Query chooses runs. An empty field matches all of them.
type Query struct {
	// Search has words, each of which must be in the name, owner, parent, clusters, entrypoint, cause or message.
	Search string
	// Name is the exact name of the object, of its parent or of one of its clusters, or the record's ID.
	Name     string
	Kind     string
	Owner    string
	Outcomes []Outcome
	// Since and Until keep the runs that were under way at some time between them.
	Since time.Time
	Until time.Time
	// Offset and Limit choose a page, with the latest start first. A Limit of zero means all.
	Offset int
	Limit  int
}

// Matches reports whether the query, apart from its page, chooses a run.
func (q Query) Matches(run *Summary) bool {
	endedBefore := !run.End.IsZero() && run.End.Before(q.Since)
	startedAfter := !q.Until.IsZero() && run.Start.After(q.Until)
	switch {
	case endedBefore || startedAfter:
		return false
	case q.Kind != "" && q.Kind != run.Kind:
		return false
	case q.Owner != "" && q.Owner != run.Owner:
		return false
	case len(q.Outcomes) > 0 && !slices.Contains(q.Outcomes, run.Outcome):
		return false
	case q.Name != "" && !slices.Contains(run.names(), q.Name):
		return false
	}
	return q.Search == "" || run.mentions(strings.Fields(strings.ToLower(q.Search)))
}

func (s *Summary) names() []string {
	names := append([]string{s.Name, s.ID}, s.Clusters...)
	if s.Parent != nil {
		names = append(names, s.Parent.Name)
	}
	return names
}

func (s *Summary) mentions(words []string) bool {
	fields := append(s.names(), s.Owner, s.Pool, s.Entrypoint, s.Cause, s.Message)
	text := strings.ToLower(strings.Join(fields, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
