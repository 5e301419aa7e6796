package plugin

import (
	"context"
	"fmt"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
)

// outputCut is the What of the cut that tells what a recorded output lacks.
const outputCut = "output"

// fetchOutputOfGone is for a job that no longer exists, or for an ID. Without a record, it returns notFound.
func (a *app) fetchOutputOfGone(ctx context.Context, named target, dir string, notFound error) error {
	run := a.recallNamed(ctx, named)
	if run == nil {
		return notFound
	}
	none := fmt.Errorf("the history has no output of %s: it has not ended, wrote none, or was submitted without --output", run)
	return a.fetchRecordedOutput(ctx, run, dir, none)
}

// fetchOutputFromHistory is for a job whose own output is gone. Without a recorded one, it returns gone.
func (a *app) fetchOutputFromHistory(ctx context.Context, job *rayv1.RayJob, dir string, gone error) error {
	run := a.recallObject(ctx, job)
	if run == nil {
		return gone
	}
	return a.fetchRecordedOutput(ctx, run, dir, gone)
}

// fetchRecordedOutput downloads what the latest attempt wrote, or returns none.
func (a *app) fetchRecordedOutput(ctx context.Context, run *pastRun, dir string, none error) error {
	if len(run.Attempts) == 0 {
		return none
	}
	attempt := run.Attempts[len(run.Attempts)-1]
	files, err := a.filesOf(ctx, run, attempt)
	if err != nil {
		return fmt.Errorf("listing the output of %s: %w", run, err)
	}
	defer a.warnOfCuts(attempt, outputCut)
	files = withRole(files, history.Output)
	if len(files) == 0 {
		return none
	}

	into, err := a.unpackerFor(dir)
	if err != nil {
		return err
	}
	defer into.close()
	a.sayFromHistory("the output", run)
	if err := into.addAllRecorded(ctx, run, attempt, files); err != nil {
		return err
	}
	into.sayOutputArrived()
	return nil
}
