package plugin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// follow prints the job's output until the job ends, and returns its exit code as an error.
func (s *submission) follow(ctx context.Context) error {
	verdict, err := s.awaitVerdict(ctx)
	if ctx.Err() != nil {
		s.say("The job is still running. Stop it with `kubectl ray delete %s`.", targetOf(s.job))
		return exitInterrupted
	}
	if err != nil {
		return err
	}

	succeeded := verdict.Status == string(rayv1.RayJobSucceeded)
	if succeeded {
		s.say("%s succeeded", targetOf(s.job))
	} else {
		why := ray.WithoutLog(verdict.Message)
		s.say("%s %s: %s", targetOf(s.job), strings.ToLower(verdict.Status), strings.TrimSpace(why))
	}
	if leavesItsCluster(&s.job.Spec) {
		s.say("The job's cluster stays until you run `kubectl ray delete %s`.", targetOf(s.job))
	}

	if succeeded {
		return nil
	}
	return exitCodeOfFailure(verdict)
}

func leavesItsCluster(spec *rayv1.RayJobSpec) bool {
	return !rayspec.SharesCluster(spec) && !spec.ShutdownAfterJobFinishes && spec.DeletionStrategy == nil
}

// exitCodeOfFailure is the job's own, if a process can exit with it.
func exitCodeOfFailure(verdict *ray.Job) exitCode {
	if code := ptr.Deref(verdict.ExitCode, 0); code > 0 && code < 256 {
		return exitCode(code)
	}
	return exitFailed
}

// awaitVerdict streams the log, and reattaches whenever the stream breaks. Ray's verdict comes first; the RayJob's
// record of it is for when Ray is gone.
func (s *submission) awaitVerdict(ctx context.Context) (*ray.Job, error) {
	out := &resumingWriter{out: s.Out}
	firstTry := true
	var verdict *ray.Job

	err := wait.PollUntilContextCancel(ctx, time.Second, pollAtOnce, func(ctx context.Context) (bool, error) {
		out.restart()
		var dialErr error
		if !firstTry {
			dialErr = s.dial(ctx)
		}
		if dialErr == nil {
			verdict = s.streamToEnd(ctx, out)
		}

		// The saved log is read even after Ray's verdict: a head that is being deleted closes the stream as if it were whole.
		recorded, err := s.finishFromRecord(ctx, out)
		verdict = cmp.Or(verdict, recorded)
		if verdict != nil {
			return true, nil
		}
		if err != nil {
			return false, err
		}

		wasAttached := firstTry || out.seen > 0
		if wasAttached && ctx.Err() == nil {
			s.say("The log's connection has ended: reattaching")
		}
		firstTry = false
		return false, nil
	})
	return verdict, err
}

// streamToEnd copies the log from its beginning. It returns Ray's verdict, or nil if the stream ended before the job.
func (s *submission) streamToEnd(ctx context.Context, out io.Writer) *ray.Job {
	id := s.job.Spec.JobID
	if err := s.session.StreamLog(ctx, id, out); err != nil {
		return nil
	}
	job, err := s.session.Job(ctx, id)
	if err != nil || job == nil || !ray.Ended(job.Status) {
		return nil
	}
	return job
}

// finishFromRecord prints what the saved log has beyond what was streamed, and returns the verdict that the RayJob
// has recorded. Until the RayJob has ended, or while it cannot be read, it prints nothing and returns nil.
func (s *submission) finishFromRecord(ctx context.Context, out *resumingWriter) (*ray.Job, error) {
	job := &rayv1.RayJob{}
	if err := s.client.Get(ctx, client.ObjectKeyFromObject(s.job), job); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s was deleted", targetOf(s.job))
	}

	status := &job.Status
	if status.JobDeploymentStatus == rayv1.JobSuspended {
		return &ray.Job{Status: "STOPPED", Message: "it was suspended, which ends a job that is submitted from here"}, nil
	}
	if status.EndTime == nil {
		return nil, nil
	}

	if tail, err := s.savedLog(ctx, job.Namespace, job.Name); err == nil {
		out.finishWith(tail)
	}
	verdict := &ray.Job{
		Status:   string(status.JobStatus),
		Message:  status.Message,
		ExitCode: status.RayJobInfo.ExitCode,
	}
	if !ray.Ended(verdict.Status) {
		verdict.Status = string(rayv1.RayJobFailed)
	}
	return verdict, nil
}
