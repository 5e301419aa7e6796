package historyserver

import (
	"net/url"
	"slices"
	"strconv"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
)

const (
	defaultLimit = 100
	// maxText is the most bytes to search for.
	maxText = 1000
)

// parameters reads a query, and keeps the first fault that it finds.
type parameters struct {
	url.Values
	err error
}

func (p *parameters) refuse(format string, args ...any) {
	if p.err == nil {
		p.err = badRequest(format, args...)
	}
}

func (p *parameters) count(name string, otherwise int64) int64 {
	if p.Get(name) == "" {
		return otherwise
	}
	number, err := strconv.ParseInt(p.Get(name), 10, 64)
	if err != nil || number < 0 {
		p.refuse("%s must be a whole number, from 0", name)
	}
	return number
}

func (p *parameters) text(name string) string {
	if len(p.Get(name)) > maxText {
		p.refuse("%s is too long: give at most %d bytes", name, maxText)
	}
	return p.Get(name)
}

func (p *parameters) time(name string) time.Time {
	if p.Get(name) == "" {
		return time.Time{}
	}
	moment, err := time.Parse(time.RFC3339, p.Get(name))
	if err != nil {
		p.refuse("%s is not a valid time: write it as 2026-01-31T22:00:00Z", name)
	}
	return moment
}

func queryOfRuns(values url.Values) (history.Query, error) {
	p := parameters{Values: values}
	query := history.Query{
		Search: p.text("search"),
		Name:   p.text("name"),
		Kind:   p.Get("kind"),
		Owner:  p.text("owner"),
		Since:  p.time("since"),
		Until:  p.time("until"),
		Offset: int(p.count("offset", 0)),
		Limit:  int(p.count("limit", defaultLimit)),
	}

	if !slices.Contains([]string{"", rayv1.KindRayJob, rayv1.KindRayCluster}, query.Kind) {
		p.refuse("kind must be %s or %s", rayv1.KindRayJob, rayv1.KindRayCluster)
	}
	for _, text := range values["outcome"] {
		outcome := history.Outcome(text)
		if outcome == "" || slices.Contains(query.Outcomes, outcome) {
			continue
		}
		if !slices.Contains(history.Outcomes, outcome) {
			return query, badRequest("outcome must be one of %v", history.Outcomes)
		}
		query.Outcomes = append(query.Outcomes, outcome)
	}
	return query, p.err
}
