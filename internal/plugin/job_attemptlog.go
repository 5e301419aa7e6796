package plugin

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	reattachInterval = time.Second
	// drainPatience is how long the stream of an attempt that is over may be silent. Ray's own pauses are shorter.
	drainPatience = 10 * time.Second
	// lastTries is how often the log of an attempt that is over is asked for, before the saved one has to do.
	lastTries = 2
)

// attemptLog prints the log of one attempt: from its source while that answers, and then from the history or the saved result.
type attemptLog struct {
	*app
	// source is nil if there is only the saved result.
	source logSource
	out    *resumingWriter
	// job is the RayJob as it last was during this attempt.
	job *rayv1.RayJob

	// streaming is nil while no stream runs.
	streaming  chan streamEnd
	stopStream func()
	end        streamEnd

	lastTry         time.Time
	triesSinceOver  int
	saidUnreachable bool
}

func (l *attemptLog) number() int32 { return rayspec.Attempt(&l.job.Status) }

// advance does what can be done without waiting, and reports whether all that there is of the log has been printed.
func (l *attemptLog) advance(ctx context.Context, job *rayv1.RayJob) bool {
	current := rayspec.Attempt(&job.Status) == l.number() && job.Status.RayClusterName == l.job.Status.RayClusterName
	if current {
		l.job = job.DeepCopy()
	}
	over := !current || !attemptIsRunning(job)

	if l.streaming != nil {
		if over && l.out.idleFor() > drainPatience {
			l.triesSinceOver = lastTries
			l.stopStream()
		}
		return false
	}
	if l.end.whole {
		return over
	}
	if current && l.source != nil && l.triesSinceOver < lastTries {
		l.attach(ctx, over)
		return false
	}

	stillSaving := current && job.Status.SavingResult
	if !over || stillSaving {
		return false
	}
	l.finishFromSaved(ctx)
	return true
}

// attemptIsRunning is also true of a job that a user has submitted, and that the operator has yet to see.
func attemptIsRunning(job *rayv1.RayJob) bool {
	stage := job.Status.JobDeploymentStatus
	return stage == rayv1.JobRunning || stage == rayv1.JobWaiting
}

// attach starts a stream, unless it is too soon for that.
func (l *attemptLog) attach(ctx context.Context, over bool) {
	userSubmits := l.job.Spec.SubmissionMode == rayv1.InteractiveMode
	rayHasJob := l.job.Status.JobStatus != "" || userSubmits
	if !rayHasJob && over {
		l.triesSinceOver = lastTries
	}
	if !rayHasJob || time.Since(l.lastTry) < reattachInterval {
		return
	}
	l.lastTry = time.Now()
	if over {
		l.triesSinceOver++
	}

	stream, err := l.source.attach(ctx, l.job)
	if err != nil {
		l.noteRefusal(ctx, err, over)
		return
	}
	l.saidUnreachable = false

	ctx, l.stopStream = context.WithCancel(ctx)
	ended := make(chan streamEnd, 1)
	l.streaming = ended
	l.out.restart()
	go func() { ended <- stream(ctx, l.out) }()
}

func (l *attemptLog) noteRefusal(ctx context.Context, err error, over bool) {
	gone := apierrors.IsNotFound(err) || errors.Is(err, errNoRecord) || errors.Is(err, errNoSubmitter)
	switch {
	case apierrors.IsForbidden(err):
		l.say("The end of the log follows once the job has ended, since %v", err)
		l.source = nil
	case gone && over:
		l.triesSinceOver = lastTries
	case !gone && !over && !l.saidUnreachable && ctx.Err() == nil:
		l.say("The log cannot be reached for now: %v", err)
		l.saidUnreachable = true
	}
}

// noteEnd takes what came on the channel streaming.
func (l *attemptLog) noteEnd(ctx context.Context, end streamEnd) {
	l.stopStream()
	l.streaming = nil
	l.end = end

	_, fromRay := l.source.(rayLog)
	if fromRay && end.verdict == nil && attemptIsRunning(l.job) && ctx.Err() == nil {
		l.say("The log's connection has ended: reattaching")
	}
}

// close ends the stream, so that nothing is printed afterwards.
func (l *attemptLog) close() {
	if l.streaming != nil {
		l.stopStream()
		<-l.streaming
		l.streaming = nil
	}
}

// finishFromSaved prints what the saved log has beyond what was streamed, and says what neither has.
func (l *attemptLog) finishFromSaved(ctx context.Context) {
	saved, err := l.savedTailOf(ctx, l.job)
	if saved != nil && saved.cluster != l.job.Status.RayClusterName {
		saved = nil
	}
	if l.finishFromHistory(ctx, saved) {
		return
	}
	if err != nil {
		l.say("The log may be incomplete, since the saved one cannot be read: %v", err)
		return
	}
	if saved == nil {
		if l.job.Status.JobStatus != "" {
			l.say("The log may be incomplete, since its cluster cannot be reached and none was saved.")
		}
		return
	}

	rest, joins := l.out.restOf(saved.text)
	streamed := l.out.written > 0
	// An early copy may be older than the stream. So may the saved log be than a submitter's, which adds its own lines.
	_, fromSubmitter := l.source.(submitterLog)
	mayRepeat := streamed && !joins && (saved.lacksEnd || fromSubmitter)
	if !mayRepeat {
		l.printRest(l.out, rest, joins)
	}
	if saved.lacksEnd {
		l.say("The log may lack its end: the job had not been seen to end when it was last read.")
	}
}

// printRest prints what restOf gave.
func (a *app) printRest(printed *resumingWriter, rest string, joins bool) {
	if !joins && ray.MayLackStart(rest) {
		if printed.written > 0 && !strings.HasSuffix(printed.last, "\n") {
			a.print("")
		}
		a.say("Lines may be missing here. What follows is the saved log, which has only the last 500 lines or 64 KiB.")
	}
	_, _ = io.WriteString(printed.out, rest)
}
