package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
)

// printOfGone prints the log of a job that no longer exists, or of an ID. Without a record, it returns notFound.
func (l *jobLogs) printOfGone(ctx context.Context, name string, notFound error) error {
	named, _ := parseJob(name)
	run := l.recallNamed(ctx, named)
	if run == nil {
		return notFound
	}
	return l.printOfRun(ctx, run)
}

// printAttempt is for --attempt on a job that exists.
func (l *jobLogs) printAttempt(ctx context.Context, job *rayv1.RayJob) error {
	if err := l.require(ctx, job.Namespace, toReadHistory); err != nil {
		return err
	}
	run := l.recallObject(ctx, job)
	if run == nil {
		return fmt.Errorf("--attempt reads the history, which has no record of %s: leave it out for the latest attempt's log", targetOf(job))
	}
	return l.printOfRun(ctx, run)
}

func (l *jobLogs) printOfRun(ctx context.Context, run *pastRun) error {
	details := oneLine(l.suggest(run.Namespace, "history", run.ID), maxProblem)
	attempts := run.attemptsLatestFirst()
	if l.attempt != latestAttempt {
		attempts = slices.DeleteFunc(attempts, func(attempt history.Attempt) bool { return attempt.Number != l.attempt })
		if len(attempts) == 0 {
			return fmt.Errorf("--attempt %d is not an attempt of %s: `%s` lists them", l.attempt, run, details)
		}
	}

	log, err := l.findDriverLog(ctx, run, attempts)
	if err != nil {
		return err
	}
	if log == nil {
		return fmt.Errorf("the history has no driver's log%s of %s: `%s` says what happened", l.attemptWords(), run, details)
	}
	printed, err := l.printRecordedLog(ctx, log, l.tail, guardTerminal(l.Out))
	if err != nil {
		return err
	}
	l.finishRecordedLog(log, printed, nil)
	return nil
}

func (l *jobLogs) attemptWords() string {
	if l.attempt == latestAttempt {
		return ""
	}
	return fmt.Sprint(" in attempt ", l.attempt)
}

// printFromHistory is for a job that exists, and whose live log cannot be read. It reports whether it took the task on.
func (l *jobLogs) printFromHistory(ctx context.Context, job *rayv1.RayJob) (bool, error) {
	log := l.recallLog(ctx, job)
	if log == nil {
		return false, nil
	}

	// The recorder may be behind the operator, or have missed the attempt.
	saved, _ := l.savedTailOf(ctx, job)
	if saved != nil && saved.cluster == job.Status.RayClusterName {
		savedWillDo := !saved.lacksEnd && isEnough(saved.text, l.tail)
		if saved.cluster != log.attempt.Cluster || log.mayLackEnd() && savedWillDo {
			return false, nil
		}
	}

	printed, err := l.printRecordedLog(ctx, log, l.tail, guardTerminal(l.Out))
	if err != nil && printed.written == 0 && saved != nil {
		l.sayUnreadable(err)
		return false, nil
	}
	if err != nil {
		return true, err
	}
	if l.tail != allLines {
		saved = nil // its lines would be more than were asked for
	}
	l.finishRecordedLog(log, printed, saved)
	return true, nil
}

// finishFromHistory prints what a record has beyond the stream, and reports whether it did. saved is nil if there is none.
func (l *attemptLog) finishFromHistory(ctx context.Context, saved *savedTail) bool {
	streamed := l.out.written > 0
	if _, fromRay := l.source.(rayLog); streamed && !fromRay {
		return false // a submitter adds lines of its own
	}
	if streamed && saved != nil && !saved.lacksEnd {
		if _, joins := l.out.restOf(saved.text); joins {
			return false
		}
	}

	log := l.recallAttempt(ctx)
	// The two are joined by their count of lines, which masking does not change and a gap does.
	if log == nil || streamed && (log.mayLackEnd() || log.file.Omitted > 0) {
		return false
	}
	if streamed && !strings.HasSuffix(l.out.last, "\n") {
		l.print("")
	}
	printed, err := l.printRecordedLog(ctx, log, allLines, &lineSkipper{out: guardTerminal(l.Out), lines: l.out.lines})
	if err != nil {
		l.sayUnreadable(err)
		return printed.lines > l.out.lines
	}
	l.finishRecordedLog(log, printed, saved)
	return true
}

// recallAttempt is nil unless the history has the log of this very attempt.
func (l *attemptLog) recallAttempt(ctx context.Context) *recordedLog {
	run := l.recallObject(ctx, l.job)
	if run == nil {
		return nil
	}
	// Names tell the attempt, since a record numbers only those that the recorder saw.
	attempts := slices.DeleteFunc(run.attemptsLatestFirst(), func(attempt history.Attempt) bool {
		return attempt.Cluster != l.job.Status.RayClusterName || attempt.Submission != rayJobID(l.job)
	})
	log, err := l.findDriverLog(ctx, run, attempts)
	if err != nil {
		l.sayUnreadable(err)
	}
	return log
}
