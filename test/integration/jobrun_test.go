package integration

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// jobRun is the RayJob "j", with a fake Ray in its head. The job prints "training", and runs until it is told to end.
type jobRun struct {
	*harness
	ray *fake.Jobs
	id  string
	// inFront, if set, answers in Ray's place. It gets the requests first, and may pass them on.
	inFront atomic.Pointer[http.ServeMux]
}

// newJobRun creates the job, on a cluster with no workers unless an edit adds some.
func newJobRun(t *testing.T, mode rayv1.JobSubmissionMode, edits ...fixture.JobEdit) *jobRun {
	r := &jobRun{harness: start(t)}
	job := fixture.Job(mode, "echo training", fixture.Replicas(0))
	job.Spec.ShutdownAfterJobFinishes = true
	for _, edit := range edits {
		edit(job)
	}
	r.Create(job)
	return r
}

// startJobRun gives a job that Ray is running.
func startJobRun(t *testing.T, mode rayv1.JobSubmissionMode, edits ...fixture.JobEdit) *jobRun {
	r := newJobRun(t, mode, edits...)
	r.runAttempt()
	return r
}

// runAttempt plays the kubelet, Ray and the submitter, until the next attempt's job is running.
func (r *jobRun) runAttempt() {
	r.T.Helper()
	job := r.AwaitStage("j", rayv1.JobInitializing)
	r.id = job.Status.JobID
	r.startRay()
	r.settle()

	r.AwaitStage("j", rayv1.JobRunning)
	var submitter batchv1.Job
	followsOnly := r.Get("j", &submitter) == nil && desired.IsFollower(&submitter)
	if job.Spec.SubmissionMode != rayv1.HTTPMode && !followsOnly {
		r.ray.SubmitEntrypoint(r.id, job.Spec.Entrypoint)
	}
	r.AwaitRayStatus("j", "RUNNING")
}

// startRay starts a new session in the head pod.
func (r *jobRun) startRay(formerHeads ...corev1.Pod) {
	pod := r.AwaitPods(head, 1, formerHeads...)[0]
	r.ray = &fake.Jobs{Session: pod.Name, Duration: time.Hour}
	dashboard := fake.Head(r.ray, &fake.Serve{})

	status := readyStatus()
	r.listen(status.PodIP, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if mux := r.inFront.Load(); mux != nil {
			if handler, pattern := mux.Handler(request); pattern != "" {
				handler.ServeHTTP(w, request)
				return
			}
		}
		dashboard.ServeHTTP(w, request)
	}), "8265")
	r.setStatus(pod, status)
}

// answer has a handler stand in for Ray, for the requests that match a pattern.
func (r *jobRun) answer(pattern string, handler http.HandlerFunc) {
	mux := http.NewServeMux()
	mux.Handle(pattern, handler)
	r.inFront.Store(mux)
}

func (r *jobRun) editJob(edit func(*rayv1.RayJobSpec)) {
	job := &rayv1.RayJob{}
	r.Update("j", job, func() { edit(&job.Spec) })
}

// awaitSavedLog waits until the job's result has a log with some text in it.
func (r *jobRun) awaitSavedLog(text string) map[string]string {
	r.T.Helper()
	result := &corev1.ConfigMap{}
	r.Eventually(func(t *assert.CollectT) {
		require.NoError(t, r.Get("j-result", result))
		assert.Contains(t, result.Data["log"], text)
	})
	return result.Data
}

func (r *jobRun) awaitClusterGone() {
	r.T.Helper()
	r.AwaitGone(r.Name, &rayv1.RayCluster{})
}
