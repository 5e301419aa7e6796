package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// calmInterval is how often the RayJob is read while its log streams.
const calmInterval = 2 * time.Second

// errNeverRan is for a job that the operator refuses, or whose cluster did not come in time.
var errNeverRan = errors.New("has not run")

// follower stays with a job through its attempts and suspensions, until it has ended.
type follower struct {
	*app
	job *rayv1.RayJob
	// link is nil if the log is not to be printed.
	link *dashboardLink
	// startTimeout limits the wait for the job's first cluster. Zero is no limit.
	startTimeout time.Duration
	// sentFromHere is set for a job that no operator would submit again after a suspension.
	sentFromHere bool
	// printed, if it is set, has been given the start of the log of the attempt that job is in.
	printed *resumingWriter

	narrator *narrator
	source   logSource
	holds    bool
	hasRun   bool
	// log is nil between attempts. logsRead is the number of the latest attempt whose log is done with.
	log      *attemptLog
	logsRead int32
}

// follow says how the job ended, downloads its output for --output, and returns its exit code as an error.
func (f *follower) follow(ctx context.Context) error {
	verdict, err := f.awaitOutcome(ctx)
	if err != nil {
		return err
	}
	return f.withOutputOf(ctx, f.job, exitCodeOf(verdict))
}

func (f *follower) awaitOutcome(ctx context.Context) (*ray.Job, error) {
	verdict, err := f.awaitVerdict(ctx)
	if ctx.Err() != nil {
		f.sayHowToComeBack(f.job)
		return nil, exitInterrupted
	}
	if err != nil {
		return nil, err
	}
	f.sayOutcome(f.job, verdict)
	return verdict, nil
}

func (f *follower) awaitVerdict(ctx context.Context) (*ray.Job, error) {
	f.begin(ctx)
	defer f.finish(ctx)

	for ctx.Err() == nil {
		verdict, err := f.step(ctx)
		if verdict != nil || err != nil {
			return verdict, err
		}
		f.pause(ctx)
	}
	return nil, ctx.Err()
}

func (f *follower) begin(ctx context.Context) {
	f.narrator = f.newNarrator(f.job)
	f.logsRead = max(f.job.Status.Attempt-1, 0)
	if f.link == nil {
		return
	}

	f.source = f.logSourceFor(ctx, f.job, f.link)
	if f.job.Status.EndTime != nil {
		return
	}
	if f.source == nil {
		f.say("You may not open a tunnel to the job's cluster, so the end of the log follows once an attempt has ended.")
	}
	f.holds = f.mayHoldForLog(ctx, f.job)
	if f.holds {
		f.holdForLog(ctx, f.job, f.logsRead+1)
	}
}

func (f *follower) finish(ctx context.Context) {
	if f.log != nil {
		f.log.close()
	}
	if f.link != nil {
		f.link.hangUp()
	}
	if f.holds {
		f.releaseLogHold(ctx, f.job)
	}
}

// step reads the RayJob once, and prints what is new. It gives neither a verdict nor an error while the job goes on.
func (f *follower) step(ctx context.Context) (*ray.Job, error) {
	if verdict := f.finalVerdictOfRay(); verdict != nil && f.log.end.whole {
		return verdict, nil
	}

	fresh := &rayv1.RayJob{}
	err := f.client.Get(ctx, client.ObjectKeyFromObject(f.job), fresh)
	replaced := err == nil && fresh.UID != f.job.UID
	switch {
	case apierrors.IsNotFound(err) || replaced:
		f.holds = false
		return f.verdictOfDeleted()
	case apierrors.IsForbidden(err):
		return nil, err
	case err != nil:
		if ctx.Err() == nil {
			f.narrator.sayCause(metav1.Condition{Reason: "Unreachable", Message: err.Error()})
		}
		return nil, nil
	}
	f.job = fresh

	// The log comes first, so that an attempt's failure is told after its last line.
	f.advanceLog(ctx)
	if f.log != nil {
		// The operator learns late of a job that was sent from here, and says until then that Ray lacks it.
		upToDate := !f.sentFromHere || f.job.Status.JobStatus != ""
		if upToDate && attemptIsRunning(f.job) && rayspec.Attempt(&f.job.Status) == f.log.number() {
			f.narrator.sayCauses(f.job)
		}
		return nil, nil
	}
	f.narrator.sayAttempts(f.job)
	f.narrator.sayCauses(f.job)
	return f.recordedVerdict()
}

// finalVerdictOfRay is nil unless the job has no further attempt, and no operator has a part in its outcome.
func (f *follower) finalVerdictOfRay() *ray.Job {
	if f.log == nil || !f.sentFromHere {
		return nil
	}
	return f.log.end.verdict
}

// verdictOfDeleted lets Ray's verdict count for a RayJob that deletes itself when it has ended.
func (f *follower) verdictOfDeleted() (*ray.Job, error) {
	if f.job.Status.EndTime != nil {
		return verdictIn(&f.job.Status), nil
	}
	if f.log != nil && f.log.end.verdict != nil {
		return f.log.end.verdict, nil
	}
	return nil, fmt.Errorf("%s was deleted", targetOf(f.job))
}

// advanceLog finishes the log of one attempt before it begins that of the next.
func (f *follower) advanceLog(ctx context.Context) {
	status := &f.job.Status
	f.hasRun = f.hasRun || attemptIsRunning(f.job) || len(status.FailedAttempts) > 0

	for f.link != nil {
		if f.log == nil {
			f.log = f.nextLog()
		}
		if f.log == nil || !f.log.advance(ctx, f.job) {
			return
		}
		f.logsRead = f.log.number()
		f.log = nil
		if f.holds && status.EndTime == nil {
			f.holdForLog(ctx, f.job, f.logsRead+1)
		}
	}
}

// nextLog is nil until an attempt that has not been read may have reached Ray.
func (f *follower) nextLog() *attemptLog {
	status := &f.job.Status
	number := rayspec.Attempt(status)
	starting := status.JobDeploymentStatus == rayv1.JobInitializing
	if number <= f.logsRead || starting || status.RayClusterName == "" || rayJobID(f.job) == "" {
		return nil
	}

	f.narrator.sayAttempts(f.attemptsBefore(number))
	for _, failed := range status.FailedAttempts {
		if failed.Attempt > f.logsRead && failed.Attempt < number && failed.ExitCode != nil {
			f.say("The log of attempt %d is missing here: its cluster had gone before it could be read.", failed.Attempt)
		}
	}

	out := &resumingWriter{out: f.Out}
	if f.printed != nil && number == f.logsRead+1 {
		out = f.printed
	}
	f.printed = nil
	return &attemptLog{app: f.app, source: f.source, out: out, job: f.job}
}

// attemptsBefore is the job without the failure of the given attempt, whose log is still to come.
func (f *follower) attemptsBefore(number int32) *rayv1.RayJob {
	job := f.job.DeepCopy()
	failed := job.Status.FailedAttempts
	if last := len(failed) - 1; last >= 0 && failed[last].Attempt == number {
		job.Status.FailedAttempts = failed[:last]
	}
	return job
}

func (f *follower) recordedVerdict() (*ray.Job, error) {
	status := &f.job.Status
	invalid := status.JobDeploymentStatus == rayv1.JobValidationFailed
	overdue := f.startTimeout > 0 && !f.hasRun && time.Since(f.narrator.began) > f.startTimeout
	switch {
	case status.EndTime != nil:
		return verdictIn(status), nil
	case invalid && f.hasRun:
		return nil, fmt.Errorf("%s cannot begin its next attempt: %s", targetOf(f.job), status.Message)
	case invalid:
		return nil, fmt.Errorf("%s %w: %s", targetOf(f.job), errNeverRan, status.Message)
	case f.sentFromHere && status.JobDeploymentStatus == rayv1.JobSuspended:
		return &ray.Job{Status: rayStopped, Message: "it was suspended, which ends a job that is submitted from here"}, nil
	case overdue:
		return nil, fmt.Errorf("%s %w: its cluster is not ready after %s", targetOf(f.job), errNeverRan, f.startTimeout)
	}
	return nil, nil
}

// pause waits for the next reading of the RayJob, which the end of a stream brings forward.
func (f *follower) pause(ctx context.Context) {
	interval := pollInterval
	var streaming chan streamEnd
	if f.log != nil && f.log.streaming != nil {
		interval = calmInterval
		streaming = f.log.streaming
	}

	select {
	case end := <-streaming:
		f.log.noteEnd(ctx, end)
	case <-time.After(interval):
	case <-ctx.Done():
	}
}
