package plugin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/rerun"
	"github.com/heliostat/heliostat/test/fixture"
)

// failedJob has lost its cluster, and savedResult is its result.
func failedJob() *rayv1.RayJob {
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.UID = "uid"
	job.Status = rayv1.RayJobStatus{Attempt: 2, JobID: "id", RayClusterName: "c"}
	endAsFailed(3)(&job.Status)
	return job
}

func TestLogsAndWaitOfAJobThatHasEnded(t *testing.T) {
	api := kubernetes(t, failedJob(), savedResult("one\ntwo\n"))

	for line, want := range map[string]string{
		"job logs j":             "one\ntwo\n",
		"job logs -f rayjob/j":   "one\ntwo\n",
		"job logs j --tail=1":    "two\n",
		"job logs -f j --tail=0": "",
		"job stop job/j":         "rayjob/j had already ended\n",
	} {
		out, err := online(t, api, line)
		assert.NoError(t, err, line)
		assert.Equal(t, want, out, line)
	}

	result := runWith(t, api, "", "job wait j --timeout=1ns")
	assert.Equal(t, exitCode(3), result.err)
	assert.True(t, strings.HasPrefix(result.said, "rayjob/j failed: it broke\n"), result.said)
}

func TestCommandsOnAJobThatHasNotStarted(t *testing.T) {
	api := kubernetes(t, fixture.Job(rayv1.InteractiveMode, "true"))

	assert.Equal(t, exitTimedOut, runWith(t, api, "", "job wait j --timeout=1ms").err)
	for line, want := range map[string]string{
		"job logs j":               "wait for it with `kubectl ray job logs -f j",
		"job logs j --tail=-2":     "--tail is negative",
		"job logs cluster/c":       "does not name a job",
		"job stop j absent":        `"absent" not found`,
		"job rerun j":              "its code is not stored",
		"job stop j --timeout=1ms": "has not ended yet",
	} {
		assert.ErrorContains(t, runWith(t, api, "", line).err, want)
	}
	assert.True(t, jobNamed(t, api, "j").Spec.Stop)
}

func TestJobsAreCompleted(t *testing.T) {
	api := kubernetes(t, failedJob())
	for typed, want := range map[string]string{"": "j\n", "rayjob/": "rayjob/j\n"} {
		out, _ := online(t, api, "__complete job stop --namespace=ns", typed)
		assert.True(t, strings.HasPrefix(out, want), out)
	}
}

func TestRerunLeavesNothingOfTheOldRun(t *testing.T) {
	old := failedJob()
	old.Labels = map[string]string{rayv1.LabelCronJob: "n", rayspec.KueueQueueLabel: "q", "team": "ml"}
	old.Annotations = map[string]string{rayv1.AnnotationScheduledTime: "then", rayv1.AnnotationOwner: "bob"}
	old.OwnerReferences = []metav1.OwnerReference{{Kind: rayv1.KindRayCronJob, Name: "n"}}
	old.Spec.JobID = "id"
	old.Spec.Stop = true
	old.Spec.Suspend = true
	old.Spec.RuntimeEnvYAML = "working_dir: " + codestore.ZipRef(codestore.Digest([]byte("code"))).URI()
	head := &old.Spec.RayClusterSpec.HeadGroupSpec.Template
	head.Labels = map[string]string{rayspec.KueuePodSetLabel: "head"}
	head.Spec.NodeSelector = map[string]string{"mine": "a", "flavour": "spot"}
	head.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "kueue.x-k8s.io/topology"}}

	admission := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload,
  metadata: {namespace: ns, name: w, labels: {kueue.x-k8s.io/job-uid: uid}},
  spec: {podSets: [{name: head, template: {spec: {nodeSelector: {mine: a}}}}]}}`), admission))
	api := kubernetes(t, old, admission)
	const rerun = "job rerun j --name=again --no-wait"

	assert.ErrorContains(t, runWith(t, api, "", rerun).err, "the job's code or variables are gone")
	_, err := codestore.Store{Reader: api, Writer: api, Namespace: "ns"}.Put(t.Context(), []byte("code"))
	require.NoError(t, err)
	require.NoError(t, runWith(t, api, "", rerun).err)

	job := jobNamed(t, api, "again")
	assert.Equal(t, map[string]string{rayspec.KueueQueueLabel: "q", "team": "ml"}, job.Labels)
	assert.Empty(t, job.Annotations)
	assert.Empty(t, job.OwnerReferences)
	assert.False(t, job.Spec.Stop || job.Spec.Suspend)
	assert.Regexp(t, "^again-", job.Spec.JobID)
	assert.Equal(t, old.Spec.RuntimeEnvYAML, job.Spec.RuntimeEnvYAML)
	head = &job.Spec.RayClusterSpec.HeadGroupSpec.Template
	assert.Empty(t, head.Labels)
	assert.Empty(t, head.Spec.SchedulingGates)
	assert.Equal(t, map[string]string{"mine": "a"}, head.Spec.NodeSelector)
}

func TestARerunsNameDoesNotGrow(t *testing.T) {
	for name, want := range map[string]string{
		"train-x7k2p":           `^train-\w{5}$`,
		"nightly-29979360":      `^nightly-\w{5}$`,
		"train-large":           `^train-large-\w{5}$`,
		strings.Repeat("a", 47): `^a{41}-\w{5}$`,
	} {
		assert.Regexp(t, want, rerun.Copy(&rayv1.RayJob{ObjectMeta: metav1.ObjectMeta{Name: name}}, "").Name)
	}
}
