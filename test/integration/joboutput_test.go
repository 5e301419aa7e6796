package integration

import (
	"io"
	"math/rand/v2"
	"net/http"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/joboutput"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fake"
)

func withOutput(job *rayv1.RayJob) { job.Spec.Output = &rayv1.JobOutput{} }

// writeOutput gives the dashboard of a job that has written one file.
func (r *jobRun) writeOutput(contents []byte) http.Handler {
	job := &rayv1.RayJob{}
	require.NoError(r.T, r.Get("j", job))
	logs := fstest.MapFS{rayspec.OutputInLogs(job) + "/result": {Data: contents}}
	dashboard := fake.LogDirs{fake.DriverNode: logs}.InFrontOf(fake.Head(r.ray, &fake.Serve{}))
	r.answer("/", dashboard.ServeHTTP)
	return dashboard
}

func (r *jobRun) awaitOutput(state rayv1.OutputState) *rayv1.JobOutputStatus {
	r.T.Helper()
	return r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool {
		return status.Output != nil && status.Output.State == state
	}).Status.Output
}

func (r *jobRun) savedOutput() string {
	r.T.Helper()
	digest := codestore.KeysIn(r.awaitOutput(rayv1.OutputSaved).Package)[0]
	stored, err := codestore.Store{Reader: r.Client, Namespace: r.Namespace}.Open(r.T.Context(), digest)
	require.NoError(r.T, err)
	data, err := io.ReadAll(stored)
	require.NoError(r.T, err)
	files, err := joboutput.Open(data)
	require.NoError(r.T, err)
	require.Len(r.T, files, 1)

	file, err := files[0].Open()
	require.NoError(r.T, err)
	contents, err := io.ReadAll(file)
	require.NoError(r.T, err)
	return string(contents)
}

func TestOutputOfTheLastAttemptOutlivesItsCluster(t *testing.T) {
	r := startJobRun(t, rayv1.HTTPMode, withOutput, func(job *rayv1.RayJob) { job.Spec.BackoffLimit = new(int32(1)) })
	r.writeOutput([]byte("first"))
	r.ray.Exit(r.id, 1)
	r.awaitClusterGone()

	r.inFront.Store(nil)
	r.runAttempt()
	assert.Contains(t, r.ray.Received()[0], "mkdir -p")
	r.writeOutput([]byte("second"))
	r.ray.Exit(r.id, 1)

	r.awaitClusterGone()
	assert.Equal(t, "second", r.savedOutput())
	r.quiet()
}

func TestOutputOfAStoppedJobSurvivesARestartOfTheOperator(t *testing.T) {
	r := startJobRun(t, rayv1.HTTPMode, withOutput)
	dashboard := r.writeOutput([]byte("checkpoint"))
	stalling := http.NewServeMux()
	stalling.Handle("/", dashboard)
	stalling.HandleFunc("/api/v0/logs", func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	r.answer("/", stalling.ServeHTTP)
	r.editJob(func(spec *rayv1.RayJobSpec) { spec.Stop = true })
	r.awaitOutput(rayv1.OutputSaving)

	r.stop()
	r.answer("/", dashboard.ServeHTTP)
	r.startOperator()

	assert.Equal(t, "checkpoint", r.savedOutput())
	r.awaitClusterGone()
}

func TestLargeOutputKeepsItsClusterUntilItIsFetched(t *testing.T) {
	r := startJobRun(t, rayv1.HTTPMode, withOutput)
	noise := make([]byte, codestore.MaxSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	r.writeOutput(noise)
	r.ray.Exit(r.id, 0)

	output := r.awaitOutput(rayv1.OutputOnCluster)
	assert.Contains(t, output.Message, "too large")
	assert.NotNil(t, output.KeptUntil)
	r.AwaitEvent("OutputNotSaved")
	r.quiet()
	assert.Nil(t, r.Cluster().DeletionTimestamp)

	job := &rayv1.RayJob{}
	r.Update("j", job, func() { job.Annotations = map[string]string{rayv1.AnnotationOutputFetched: string(job.UID)} })
	r.awaitClusterGone()
	assert.Nil(t, r.awaitOutput(rayv1.OutputFetched).KeptUntil)
}
