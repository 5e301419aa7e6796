package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	sendTries = 5
	// overlap is how much text must match to join a saved tail to the stream.
	overlap = 200
)

// dial makes a new way to the job's dashboard.
func (s *submission) dial(ctx context.Context) error {
	s.hangUp()
	cluster, err := s.clusterOf(ctx, "cluster/"+s.job.Status.RayClusterName)
	if err != nil {
		return err
	}
	if s.session.Token, err = s.token(ctx, cluster); err != nil {
		return err
	}
	if s.session.URL = s.address; s.address != "" {
		return nil
	}
	ctx, s.hangUp = context.WithCancel(ctx)
	t, err := s.forward(ctx, cluster, io.Discard, fmt.Sprintf("0:%d", rayspec.Head(&cluster.Spec).Port(rayspec.DashboardPort)))
	if err != nil {
		return err
	}
	if s.session.URL = fmt.Sprintf("http://127.0.0.1:%d", t.ports[0].Local); s.verbose {
		s.say("The dashboard is at %s", s.session.URL)
	}
	return nil
}

// send waits for the cluster, and gives it the files and the job.
func (s *submission) send(ctx context.Context) error {
	if err := s.await(ctx, s.job, s.timeout, func() (metav1.Condition, bool) {
		stage := s.job.Status.JobDeploymentStatus
		why := conditionOf(s.job.Status.Conditions, rayv1.ConditionComplete)
		if stage == rayv1.JobSuspended {
			why.Message = "the job is suspended, as it is while it waits in a queue"
		}
		return why, stage == rayv1.JobRunning || stage == rayv1.JobWaiting || stage == rayv1.JobValidationFailed || s.job.Status.EndTime != nil
	}); err != nil {
		return err
	}
	if status := &s.job.Status; status.EndTime != nil || status.JobDeploymentStatus == rayv1.JobValidationFailed {
		return fmt.Errorf("%s ended before it was submitted: %s", targetOf(s.job), cmp.Or(status.Message, "Ray already has a job with its id"))
	}
	request, err := json.Marshal(s.request)
	if err != nil {
		return err
	}
	for _, packed := range s.packages {
		s.say("Uploading %d files, %.1f MiB", packed.Files, float64(len(packed.Data))/(1<<20))
	}
	for try := 1; ; try++ {
		err := s.dial(ctx)
		for _, packed := range s.packages {
			if err == nil {
				err = s.session.Upload(ctx, packed.Name, packed.Data)
			}
		}
		if err == nil {
			err = s.session.Submit(ctx, string(request))
		}
		if err == nil || try == sendTries || ray.Rejected(err) || apierrors.IsForbidden(err) || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Second)
	}
}

// resumingWriter passes on what it has not yet seen of a stream that starts again from its beginning.
type resumingWriter struct {
	out           io.Writer
	seen, written int
	// last is the end of what was passed on.
	last string
}

func (w *resumingWriter) Write(text []byte) (int, error) {
	fresh := text[min(max(w.written-w.seen, 0), len(text)):]
	w.seen, w.written = w.seen+len(text), w.written+len(fresh)
	w.last += string(fresh[max(len(fresh)-overlap, 0):])
	w.last = w.last[max(len(w.last)-overlap, 0):]
	_, err := w.out.Write(fresh)
	return len(text), err
}

// finishWith passes on the part of the stream's tail that comes after what was last passed on.
func (w *resumingWriter) finishWith(tail string) {
	tail = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(tail) // as Ray does in the stream
	if at := strings.LastIndex(tail, w.last); at >= 0 && w.last != "" {
		tail = tail[at+len(w.last):]
	}
	_, _ = io.WriteString(w.out, tail)
}

// follow prints the job's output until it ends. Ray's verdict comes first; the RayJob's is for when Ray is gone.
func (s *submission) follow(ctx context.Context) error {
	out, id, attached := &resumingWriter{out: s.Out}, s.job.Spec.JobID, true
	var verdict *ray.Job
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		var err error
		if !attached {
			err = s.dial(ctx)
		}
		if out.seen = 0; err == nil {
			err = s.session.StreamLog(ctx, id, out)
		}
		if err == nil {
			if verdict, err = s.session.Job(ctx, id); err == nil && verdict != nil && ray.Ended(verdict.Status) {
				// A head that is being deleted closes the stream as if it were whole. The log was saved before that.
				_, _ = s.recordedVerdict(ctx, out)
				return true, nil
			}
		}
		if verdict, err = s.recordedVerdict(ctx, out); verdict == nil && err == nil && (attached || out.seen > 0) && ctx.Err() == nil {
			s.say("The log's connection has ended: reattaching")
		}
		attached = false
		return verdict != nil, err
	})
	if ctx.Err() != nil {
		s.say("The job runs on. Stop it with `kubectl ray delete %s`.", targetOf(s.job))
		return interrupted
	} else if err != nil {
		return err
	}
	if spec := &s.job.Spec; !rayspec.SharesCluster(spec) && !spec.ShutdownAfterJobFinishes && spec.DeletionStrategy == nil {
		defer s.say("Its cluster stays until `kubectl ray delete %s`.", targetOf(s.job))
	}
	if verdict.Status == string(rayv1.RayJobSucceeded) {
		s.say("%s succeeded", targetOf(s.job))
		return nil
	}
	why, _, _ := strings.Cut(verdict.Message, ", last available logs")
	s.say("%s %s: %s", targetOf(s.job), strings.ToLower(verdict.Status), strings.TrimSpace(why))
	if code := ptr.Deref(verdict.ExitCode, 0); code > 0 && code < 256 {
		return exitCode(code)
	}
	return exitCode(1)
}

// recordedVerdict is nil until the RayJob has ended. It prints what the saved log has beyond what was streamed.
func (s *submission) recordedVerdict(ctx context.Context, out *resumingWriter) (*ray.Job, error) {
	job, result := &rayv1.RayJob{}, &corev1.ConfigMap{}
	if err := s.client.Get(ctx, client.ObjectKeyFromObject(s.job), job); apierrors.IsNotFound(err) {
		return nil, errors.New(targetOf(s.job).String() + " was deleted")
	}
	status := &job.Status
	if status.JobDeploymentStatus == rayv1.JobSuspended {
		return &ray.Job{Status: "STOPPED", Message: "it was suspended, which ends a job that is submitted from here"}, nil
	} else if status.EndTime == nil {
		return nil, nil
	}
	if s.client.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: job.Name + "-result"}, result) == nil {
		out.finishWith(result.Data["log"])
	}
	if !ray.Ended(status.JobStatus) {
		status.JobStatus = rayv1.RayJobFailed
	}
	return &ray.Job{Status: string(status.JobStatus), Message: status.Message, ExitCode: status.RayJobInfo.ExitCode}, nil
}
