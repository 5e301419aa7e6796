package ray

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

const (
	// An error's verdict is at its start, and its exception at its end.
	errorStart = 1 << 10
	errorEnd   = 3 << 10
)

// Failures is what Ray remembers of things that went wrong. It has nothing of any runtime environment's env_vars.
type Failures struct {
	Runs   []Run
	Tasks  []FailedTask
	Actors []TroubledActor
	// Workers are those that live, and those that ended without being told to.
	Workers   []Worker
	DeadNodes []DeadNode
	// Partial tells that there were more failures than could be looked at.
	Partial bool
}

// Failures asks about the job with a submission id, or about all if that is empty. It leaves out the tasks that
// failed, and the jobs that ended, before a time.
func (c Client) Failures(ctx context.Context, submission string, since time.Time) (Failures, error) {
	var found Failures
	var err error
	found.Runs, err = c.runs(ctx, submission, since)
	if err != nil {
		return Failures{}, err
	}

	var ofJob []filter
	if submission != "" {
		if len(found.Runs) == 0 || found.Runs[0].ID == "" {
			return found, nil // its driver never joined the cluster
		}
		ofJob = []filter{is("job_id", found.Runs[0].ID)}
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		found.Tasks, found.Partial, err = c.failedTasks(ctx, ofJob, since)
		return err
	})
	group.Go(func() (err error) {
		found.Actors, err = c.troubledActors(ctx, ofJob)
		return err
	})
	group.Go(func() (err error) {
		found.Workers, err = c.workers(ctx)
		return err
	})
	group.Go(func() (err error) {
		found.DeadNodes, err = c.DeadNodes(ctx)
		return err
	})
	if err := group.Wait(); err != nil {
		return Failures{}, err
	}
	return found, nil
}

// filter is one condition of a question to the state API.
type filter struct{ key, predicate, value string }

func is(key, value string) filter { return filter{key: key, predicate: "=", value: value} }

func isNot(key, value string) filter { return filter{key: key, predicate: "!=", value: value} }

// stateQuery asks the state API for the details of at most so many records.
type stateQuery struct {
	resource string
	filters  []filter
	limit    int
	// timeout and maxBytes are zero for the usual bounds.
	timeout  time.Duration
	maxBytes int
}

func (q stateQuery) path() string {
	query := url.Values{"detail": {"1"}, "limit": {strconv.Itoa(q.limit)}}
	for _, condition := range q.filters {
		query.Add("filter_keys", condition.key)
		query.Add("filter_predicates", condition.predicate)
		query.Add("filter_values", condition.value)
	}
	return "/api/v0/" + q.resource + "?" + query.Encode()
}

// listState calls read for each record, and says how many match, listed or not.
func (c Client) listState(ctx context.Context, query stateQuery, read func(*answer) error) (int, error) {
	counts, err := c.countAndListState(ctx, query, read)
	return counts.Matching, err
}

// Counts tell how complete a list of the state API is.
type Counts struct {
	// Matching is how many records the dashboard got from the GCS, and found to match.
	Matching int
	// Total adds those that were past Ray's limit or that the GCS has dropped, whether or not they match.
	Total int
}

func (c Client) countAndListState(ctx context.Context, query stateQuery, read func(*answer) error) (Counts, error) {
	var succeeded bool
	var counts Counts
	var listed int
	ask := request{method: http.MethodGet, path: query.path(), timeout: cmp.Or(query.timeout, callTimeout)}
	err := c.call(ctx, ask, asJSON(cmp.Or(query.maxBytes, maxLongAnswer), func(a *answer) error {
		readRecord := func() error {
			listed++
			if listed > query.limit {
				return jsonstream.LimitError("it lists more " + query.resource + " than were asked for")
			}
			return read(a)
		}
		return a.Fields(stateResult(&succeeded, jsonstream.Fields{
			"num_filtered": &counts.Matching,
			"total":        &counts.Total,
			"result":       func() error { return a.Items(readRecord) },
		}))
	}))
	if errors.Is(err, jsonstream.ErrMisfit) {
		err = nil // versions of Ray differ in a few types, and the other fields still count
	}
	if err == nil && !succeeded {
		return Counts{}, errors.New("the dashboard cannot list the " + query.resource)
	}
	return counts, err
}

// fromMillis is zero for a time that Ray has not set. The state API writes some times as floats.
func fromMillis(milliseconds float64) time.Time {
	if milliseconds <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(milliseconds))
}
