package plugin

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// exitTimedOut is that of timeout(1), so that a script can tell a job that goes on from one that failed.
const exitTimedOut = exitCode(124)

func (a *app) jobWaitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "wait NAME",
		Short:             "Wait for a job's end, and exit with its exit code",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs,
	}
	timeout := command.Flags().Duration("timeout", 0, "Exit with 124 after this long, and let the job go on. The default is no limit.")
	a.output.bind(command.Flags())
	command.RunE = a.onJob(func(ctx context.Context, job *rayv1.RayJob) error { return a.waitForJob(ctx, job, *timeout) })
	return command
}

func (a *app) waitForJob(ctx context.Context, job *rayv1.RayJob, timeout time.Duration) error {
	if timeout < 0 {
		return errors.New("--timeout is negative: give a duration such as 10m, or 0 for no limit")
	}
	if err := a.prepareForOutput(ctx, job); err != nil {
		return err
	}

	// The timeout is for the job, and not for the download.
	waiting := ctx
	if timeout > 0 && job.Status.EndTime == nil {
		var cancel func()
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}

	f := &follower{app: a, job: job}
	verdict, err := f.awaitOutcome(waiting)
	if errors.Is(err, exitInterrupted) && errors.Is(waiting.Err(), context.DeadlineExceeded) {
		a.say("error: %s has not ended after %s", targetOf(job), timeout)
		return exitTimedOut
	}
	if err != nil {
		return err
	}
	return a.withOutputOf(ctx, f.job, exitCodeOf(verdict))
}
