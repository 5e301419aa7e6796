package ray

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

// maxRuns bounds the jobs that are kept of a list.
const maxRuns = 2000

// Run is a submitted job, or a driver that has connected by itself.
type Run struct {
	// ID is that of the driver, which its tasks and actors name. It is empty until the driver has connected.
	ID string
	// Submission is empty for a driver that was not submitted. Ray takes any such driver that ends to have succeeded.
	Submission string
	Entrypoint string
	Status     string
	Message    string
	Start      time.Time
	// End is zero while it runs.
	End time.Time
}

// runs gives the job with a submission id or, if that is empty, all that had not ended by a time.
func (c Client) runs(ctx context.Context, submission string, since time.Time) ([]Run, error) {
	var runs []Run
	err := c.get(ctx, jobPath(submission), asJSON(maxLongAnswer, func(a *answer) error {
		readNext := func() error {
			run, err := readRun(a)
			isOld := !run.End.IsZero() && run.End.Before(since)
			if err != nil || isOld {
				return err
			}
			runs = append(runs, run)
			if len(runs) == maxRuns {
				return errEnough
			}
			return a.keep(entryOverhead + len(run.Entrypoint) + len(run.Message))
		}
		if submission != "" {
			return readNext()
		}
		return a.Items(readNext)
	}))
	if answered(err, http.StatusNotFound, "does not exist") || errors.Is(err, jsonstream.ErrMisfit) {
		return runs, nil
	}
	return runs, err
}

func readRun(a *answer) (Run, error) {
	var run Run
	var start, end float64
	var env jobEnv
	err := a.Fields(jsonstream.Fields{
		"job_id":        &run.ID,
		"submission_id": &run.Submission,
		"entrypoint":    &run.Entrypoint,
		"status":        &run.Status,
		"message":       a.Text(&run.Message, errorStart, errorEnd),
		"start_time":    &start,
		"end_time":      &end,
		"runtime_env":   env.readFrom(a),
	})
	run.Message = env.hideIn(run.Message)
	run.Start = fromMillis(start)
	run.End = fromMillis(end)
	return run, err
}
