package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

const (
	allLines      = -1
	latestAttempt = 0
)

// jobLogs is one `job logs`.
type jobLogs struct {
	*app
	follow  bool
	tail    int
	attempt int
}

func (a *app) jobLogsCommand() *cobra.Command {
	l := &jobLogs{app: a}
	command := &cobra.Command{
		Use:     "logs [-f] NAME",
		Aliases: []string{"log"},
		Short:   "Print a job's log",
		Long: "Print the log of a job's latest attempt. Once its cluster has gone, that comes from the history.\n" +
			"NAME can also be a run's ID there. Without history it is the saved log, which has the last 500 lines.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs,
		RunE:              a.connected(l.run),
	}
	command.Flags().BoolVarP(&l.follow, "follow", "f", false, "Go on until the job has ended, through all its attempts.")
	command.Flags().IntVar(&l.tail, "tail", allLines, "Print only this many of the lines so far, or with -1 all.")
	command.Flags().IntVar(&l.attempt, "attempt", latestAttempt, "Print the log of this attempt, from the history. The first is 1.")
	command.MarkFlagsMutuallyExclusive("follow", "attempt")
	return command
}

func (l *jobLogs) run(ctx context.Context, args []string) error {
	if l.tail < allLines {
		return errors.New("--tail is negative: give a number of lines, or -1 for all")
	}
	if l.attempt < latestAttempt {
		return errors.New("--attempt is negative: give an attempt's number, from 1")
	}

	jobs, err := l.fetchJobs(ctx, args)
	switch {
	case isGone(err):
		return l.printOfGone(ctx, args[0], err)
	case err != nil:
		return err
	case l.attempt != latestAttempt:
		return l.printAttempt(ctx, jobs[0])
	}
	return l.printLatest(ctx, jobs[0])
}

func (l *jobLogs) printLatest(ctx context.Context, job *rayv1.RayJob) error {
	link := l.linkByTunnel()
	defer link.hangUp()
	// Only a stream can give a log of any length, so a job that has ended is followed too.
	streamsAll := l.tail == allLines && job.Status.JobStatus != ""
	if l.follow && (job.Status.EndTime == nil || streamsAll) {
		return l.followLog(ctx, job, link)
	}

	text, err := l.readLive(ctx, job, link, l.tail)
	if err != nil {
		if found, err := l.printFromHistory(ctx, job); found {
			return err
		}
		text, err = l.readSaved(ctx, job, err)
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(l.Out, lastLines(text, l.tail))
	return err
}

// followLog succeeds however the job ends, as `kubectl logs` does. `job wait` gives the exit code.
func (l *jobLogs) followLog(ctx context.Context, job *rayv1.RayJob, link *dashboardLink) error {
	f := &follower{app: l.app, job: job, link: link}
	if l.tail != allLines {
		f.printed = l.printTail(ctx, job, link)
	}

	err := f.follow(ctx)
	if _, ended := errors.AsType[exitCode](err); ended && ctx.Err() == nil {
		return nil
	}
	return err
}

// printTail prints the last lines so far, and gives the writer that takes up from there. It is nil if there are none.
func (l *jobLogs) printTail(ctx context.Context, job *rayv1.RayJob, link *dashboardLink) *resumingWriter {
	text, err := l.readLive(ctx, job, link, allLines)
	if err != nil {
		return nil
	}
	_, _ = io.WriteString(l.Out, lastLines(text, l.tail))
	return &resumingWriter{out: l.Out, written: len(text), lines: strings.Count(text, "\n"), last: endOf(text)}
}

var (
	errNotStarted = errors.New("the attempt has not reached Ray")
	errNoTunnel   = errors.New("you may not open a tunnel to its cluster")
)

func (l *jobLogs) readLive(ctx context.Context, job *rayv1.RayJob, link *dashboardLink, lines int) (string, error) {
	if job.Status.JobStatus == "" {
		return "", errNotStarted
	}
	source := l.logSourceFor(ctx, job, link)
	if source == nil {
		return "", errNoTunnel
	}
	return source.read(ctx, job, lines)
}

// readSaved gives the saved log, or the submitter's if that has more.
func (l *jobLogs) readSaved(ctx context.Context, job *rayv1.RayJob, liveErr error) (string, error) {
	saved, err := l.savedTailOf(ctx, job)
	if apierrors.IsForbidden(err) {
		toReadSaved := need{verb: "get", resource: "configmaps", name: desired.ResultName(job.Name)}
		return "", errors.Join(l.require(ctx, job.Namespace, toReadSaved), err)
	}
	if err != nil {
		return "", err
	}
	savedWillDo := saved != nil && isEnough(saved.text, l.tail)
	if !savedWillDo && hasSubmitter(job) && job.Status.JobStatus != "" {
		if text, err := (submitterLog{l.app}).read(ctx, job, l.tail); err == nil {
			return text, nil
		}
	}
	if saved == nil {
		return "", l.whyNoLog(job, liveErr)
	}

	if saved.cluster != job.Status.RayClusterName {
		l.say("This is the saved log of an earlier attempt, since %v.", liveErr)
	}
	if !savedWillDo {
		l.say("This is the saved log, which has only the last 500 lines or 64 KiB.")
	}
	if saved.lacksEnd {
		l.say("The log may lack its end: the job had not been seen to end when it was last read.")
	}
	return saved.text, nil
}

func (l *jobLogs) whyNoLog(job *rayv1.RayJob, liveErr error) error {
	switch {
	case cannotRun(job) && job.Status.JobStatus == "":
		return fmt.Errorf("%s has no log, since it never ran: %s", targetOf(job), job.Status.Message)
	case job.Status.EndTime != nil:
		return fmt.Errorf("%s has no saved log, and the live one cannot be read: %w", targetOf(job), liveErr)
	}
	follow := l.suggest(job.Namespace, "job logs -f", job.Name)
	return fmt.Errorf("%s has no log to show yet, since %w: wait for it with `%s`", targetOf(job), liveErr, follow)
}

func lastLines(text string, count int) string {
	if count == allLines {
		return text
	}
	lines := slices.Collect(strings.Lines(text))
	return strings.Join(lines[max(len(lines)-count, 0):], "")
}
