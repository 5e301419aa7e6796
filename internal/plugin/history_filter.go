package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
)

const defaultRunsListed = 20

// runFilter is the flags that choose runs.
type runFilter struct {
	search   string
	name     string
	kind     string
	outcomes []string
	owner    ownerFilter
	since    string
	until    string
	limit    int
}

func (f *runFilter) bind(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.search, "search", "", "List only runs with all these words in their names, owner, entrypoint, cause or message.")
	flags.StringVar(&f.name, "name", "", "List only the runs of the job, cluster, cron job or service of this name.")
	flags.StringVar(&f.kind, "kind", "", "List only runs of this kind: job or cluster.")
	flags.StringSliceVar(&f.outcomes, "outcome", nil, "List only runs with one of these outcomes: "+outcomeWords()+".")
	flags.StringVar(&f.since, "since", "", "Leave out runs that ended before this time, as in 12h, 7d, 2026-03-01 or 2026-03-01T08:00:00Z.")
	flags.StringVar(&f.until, "until", "", "Leave out runs that started after this time, which is written as for --since.")
	flags.IntVar(&f.limit, "limit", defaultRunsListed, "List at most this many runs, or with 0 all.")
	f.owner.bind(command)
}

// query lacks the owner, for whom Kubernetes may have to be asked.
func (f *runFilter) query() (history.Query, error) {
	if f.limit < 0 {
		return history.Query{}, errors.New("--limit is negative: give a number of runs, or 0 for all")
	}
	now := time.Now()
	kind, kindErr := parseRunKind(f.kind)
	outcomes, outcomesErr := parseOutcomes(f.outcomes)
	since, sinceErr := parsePastTime("--since", f.since, now)
	until, untilErr := parsePastTime("--until", f.until, now)
	if !until.IsZero() && until.Before(since) {
		untilErr = fmt.Errorf("--until %s is before --since %s: swap them", f.until, f.since)
	}

	query := history.Query{Search: f.search, Name: f.name, Kind: kind, Outcomes: outcomes, Since: since, Until: until, Limit: f.limit}
	return query, errors.Join(kindErr, outcomesErr, sinceErr, untilErr)
}

func parseRunKind(word string) (string, error) {
	if word == "" {
		return "", nil
	}
	for _, kind := range []string{rayv1.KindRayJob, rayv1.KindRayCluster} {
		if slices.Contains(spellings(kind), strings.ToLower(word)) {
			return kind, nil
		}
	}
	return "", fmt.Errorf("--kind %q is not a kind of run: use job or cluster, or --name for the runs of a cron job or a service", word)
}

func parseOutcomes(words []string) ([]history.Outcome, error) {
	var outcomes []history.Outcome
	for _, word := range words {
		at := slices.IndexFunc(history.Outcomes, func(outcome history.Outcome) bool { return strings.EqualFold(string(outcome), word) })
		if at < 0 {
			return nil, fmt.Errorf("--outcome %q is unknown: use %s", word, outcomeWords())
		}
		outcomes = append(outcomes, history.Outcomes[at])
	}
	return outcomes, nil
}

func outcomeWords() string {
	var words []string
	for _, outcome := range history.Outcomes {
		words = append(words, strings.ToLower(string(outcome)))
	}
	return strings.Join(words, ", ")
}

// parsePastTime reads how long ago something was, or a time. A date is its local midnight.
func parsePastTime(flag, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); inDays && err == nil {
		return now.AddDate(0, 0, -int(days)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s %q is not a time: write it as in 12h, 7d, 2026-03-01 or 2026-03-01T08:00:00Z", flag, text)
}
