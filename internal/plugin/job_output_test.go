package plugin

import (
	"archive/zip"
	"bytes"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// jobWithOutput has succeeded on the cluster "c".
func jobWithOutput(output rayv1.JobOutputStatus) *rayv1.RayJob {
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.UID = "uid"
	job.Spec.Output = &rayv1.JobOutput{}
	job.Status = rayv1.RayJobStatus{
		JobDeploymentStatus: rayv1.JobComplete,
		JobStatus:           rayv1.RayJobSucceeded,
		RayClusterName:      "c",
		EndTime:             new(metav1.Now()),
		Output:              &output,
	}
	return job
}

func failWith(code int32, job *rayv1.RayJob) *rayv1.RayJob {
	job.Status.JobDeploymentStatus = rayv1.JobFailed
	job.Status.JobStatus = rayv1.RayJobFailed
	job.Status.RayJobInfo.ExitCode = &code
	return job
}

func (p localPods) job() *rayv1.RayJob {
	job := &rayv1.RayJob{}
	require.NoError(p.t, p.api.Get(p.t.Context(), client.ObjectKey{Namespace: "ns", Name: "j"}, job))
	return job
}

func TestSavedOutputComesBackEvenFromAFailedJob(t *testing.T) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	require.NoError(t, archive.AddFS(fstest.MapFS{"a": {Data: []byte("a")}, "sub/empty": {}}))
	require.NoError(t, archive.Close())
	name := codestore.ZipRef(codestore.Digest(data.Bytes())).Name

	output := rayv1.JobOutputStatus{State: rayv1.OutputSaved, Package: name, Message: "the output lacks x"}
	pods := newLocalPods(t, failWith(3, jobWithOutput(output)))
	assert.ErrorIs(t, pods.run("", "job", "output", "j").err, codestore.ErrMissing)
	_, err := codestore.Store{Reader: pods.api, Writer: pods.api, Namespace: "ns"}.Put(t.Context(), data.Bytes())
	require.NoError(t, err)

	result := pods.run("", "job", "output", "j")
	require.NoError(t, result.err)
	assert.Equal(t, "The job's output is in j (2 files, 1 byte)\nWarning: the output lacks x\n", result.said)
	assert.Equal(t, exitCode(3), pods.run("", "job", "wait", "j", "--output", "waited").err)
	assert.Equal(t, map[string]string{"j/a": "a", "j/sub/empty": "", "waited/a": "a", "waited/sub/empty": ""}, filesBelow(t, "."))
}

func TestUnsavedOutputComesFromEveryPodAndFreesTheCluster(t *testing.T) {
	keptUntil := metav1.NewTime(time.Now().Add(time.Hour))
	pods := newLocalPods(t, jobWithOutput(rayv1.JobOutputStatus{State: rayv1.OutputOnCluster, Directory: "out", KeptUntil: &keptUntil}))
	assert.ErrorContains(t, pods.run("", "job", "output", "j", "here").err, "no pod of the job's cluster has a file")
	assert.False(t, rayspec.OutputFetched(pods.job()))

	plantFiles(t, filepath.Join(pods.dir, "head/out"), map[string]string{"model": "head", "best": "->model", "broken": "->x", "loop": "->."})
	plantFiles(t, filepath.Join(pods.dir, "worker/out"), map[string]string{"model": "worker", "parts/1": "1"})
	result := pods.run("", "job", "output", "rayjob/j", "here")

	require.NoError(t, result.err)
	assert.Equal(t, map[string]string{"model": "head", "best": "head", "parts/1": "1"}, filesBelow(t, "here"))
	assert.Contains(t, result.said, `a second file named "model" is left out`)
	assert.True(t, rayspec.OutputFetched(pods.job()))
}

func TestMissingOutputIsExplained(t *testing.T) {
	running := jobWithOutput(rayv1.JobOutputStatus{State: rayv1.OutputPending})
	running.Status.EndTime = nil
	lost := rayv1.JobOutputStatus{State: rayv1.OutputLost, Message: "why"}

	for want, job := range map[string]*rayv1.RayJob{
		"keeps no output":              fixture.Job(rayv1.HTTPMode, "true"),
		"job wait j --output":          running,
		"is gone: why":                 jobWithOutput(lost),
		"was fetched from its cluster": jobWithOutput(rayv1.JobOutputStatus{State: rayv1.OutputFetched}),
	} {
		assert.ErrorContains(t, runWith(t, kubernetes(t, job), "", "job output j").err, want)
	}

	const wait = "job wait j --output"
	assert.ErrorContains(t, runWith(t, kubernetes(t, jobWithOutput(lost)), "", wait, t.TempDir()).err, "is gone")
	assert.Equal(t, exitCode(3), runWith(t, kubernetes(t, failWith(3, jobWithOutput(lost))), "", wait, t.TempDir()).err)
	assert.ErrorContains(t, runWith(t, kubernetes(t, running), "", wait, "/dev/null/x").err, "--output needs a directory")
	asViewer := withRules(kubernetes(t, running), chartRules(t, "viewer"))
	assert.ErrorContains(t, runWith(t, asViewer, "", wait, t.TempDir()).err, "you may not get secrets")
}

func TestSubmitTurnsOutputOnAndDoesNotUploadIt(t *testing.T) {
	t.Chdir(t.TempDir())
	plantFiles(t, ".", map[string]string{"main.py": "1", "lib/out[1]/kept": "2"})
	submit := func(more string) outcome {
		result := runWith(t, kubernetes(t), "", "job submit --name=j --working-dir=. --output=./out[1]/ "+more+" -- true")
		require.NoError(t, result.err)
		return result
	}

	plantFiles(t, "out[1]", map[string]string{"model": "old"})
	manifest := submit("--dry-run")
	assert.Contains(t, manifest.out, "output: {}")
	assert.Contains(t, manifest.said, "2 files")
	assert.Contains(t, submit("--no-wait").said, "kubectl ray job output j './out[1]/' -n ns")
	assert.Contains(t, submit("--schedule=@daily").said, "kubectl ray job output JOB")
}
