package apiserver

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
	"github.com/heliostat/heliostat/test/fixture"
)

// copyWith submits a form that copies a job, and has only some fields besides.
func copyWith(old *rayv1.RayJob, fields string) (*rayv1.RayJob, error) {
	scheme, _ := knownKinds()
	c := &caller{Client: fake.NewClientBuilder().WithScheme(scheme).WithObjects(old).Build()}
	request := httptest.NewRequest(http.MethodPost, "/", nil)
	request.SetPathValue("namespace", old.Namespace)
	body := `{"from": {"name": "j"}, ` + fields + "}"
	return jobFromBody(request, c, []byte(body), &teamdefaults.Defaults{})
}

func TestACopyKeepsAnAmountThatIsOnlySpeltDifferently(t *testing.T) {
	old := fixture.Job(rayv1.HTTPMode, "true", func(cluster *rayv1.RayCluster) {
		fixture.WorkerContainer(cluster).Resources.Limits = nil
	})

	job, err := copyWith(old, `"worker": {"cpu": "0.1"}`)

	require.NoError(t, err)
	assert.Equal(t, old.Spec, job.Spec)
}

func TestACopyTakesTheFormsChanges(t *testing.T) {
	old := fixture.Job(rayv1.HTTPMode, "true")

	job, err := copyWith(old, `"image": "rayproject/ray:2.53.0", "workers": 12, "worker": {"cpu": "2", "memory": "256Mi"}`)

	require.NoError(t, err)
	cluster := job.Spec.RayClusterSpec
	assert.Equal(t, "2.53.0", cluster.RayVersion)
	for _, group := range rayspec.Groups(cluster) {
		assert.Equal(t, "rayproject/ray:2.53.0", group.RayContainer().Image)
	}
	workers := rayspec.Workers(cluster)[0]
	assert.EqualValues(t, 12, *workers.Worker.Replicas)
	assert.EqualValues(t, 12, *workers.Worker.MaxReplicas)
	assert.Equal(t, teamdefaults.Size{CPU: "2", Memory: "256Mi", GPU: "0"}, sizeOf(workers.RayContainer()))
	requests := workers.RayContainer().Resources.Requests
	assert.Equal(t, "100m", requests.Cpu().String(), "a lower request stays")
	assert.Equal(t, "256Mi", requests.Memory().String(), "a request may not pass its limit")
}

func TestACopyOfALoneHeadCanGetWorkers(t *testing.T) {
	old := fixture.Job(rayv1.HTTPMode, "true")
	old.Spec.RayClusterSpec.WorkerGroupSpecs = nil

	job, err := copyWith(old, `"workers": 2`)

	require.NoError(t, err)
	require.Len(t, job.Spec.RayClusterSpec.WorkerGroupSpecs, 1)
	workers := rayspec.Workers(job.Spec.RayClusterSpec)[0]
	assert.EqualValues(t, 2, *workers.Worker.Replicas)
	assert.Contains(t, workers.RayContainer().Resources.Limits, corev1.ResourceMemory)
}

func TestACopyThatCouldNotRunIsRefused(t *testing.T) {
	for want, test := range map[string]struct {
		edit   fixture.JobEdit
		fields string
	}{
		"has been deleted": {
			edit:   func(job *rayv1.RayJob) { job.UID = "new" },
			fields: `"from": {"uid": "old"}`,
		},
		"its code is not stored": {
			edit:   func(job *rayv1.RayJob) { job.Spec.SubmissionMode = rayv1.InteractiveMode },
			fields: `"name": "again"`,
		},
		"stored code or variables are gone": {
			edit: func(job *rayv1.RayJob) {
				job.Spec.RuntimeEnvYAML = "working_dir: gcs://heliostat_" + strings.Repeat("a", 40) + ".zip"
			},
			fields: `"name": "again"`,
		},
		"spec.backoffLimit": {
			edit:   func(job *rayv1.RayJob) { job.Spec.BackoffLimit = new(int32(2)) },
			fields: `"cluster": "shared"`,
		},
	} {
		old := fixture.Job(rayv1.HTTPMode, "true")
		test.edit(old)
		_, err := copyWith(old, test.fields)
		assert.ErrorContains(t, err, want)
	}
}
