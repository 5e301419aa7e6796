package integration

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/test/fixture"
)

var (
	someCode    = []byte("a zip file")
	someCodeRef = codestore.ZipRef(codestore.Digest(someCode))
)

func runsSomeCode(job *rayv1.RayJob) {
	job.Spec.RuntimeEnvYAML = "working_dir: " + someCodeRef.URI()
	job.Spec.BackoffLimit = new(int32(1))
}

func (r *jobRun) codeStore() codestore.Store {
	return codestore.Store{Reader: admin, Writer: admin, Namespace: r.Namespace}
}

func (r *jobRun) storeSomeCode() {
	_, err := r.codeStore().Put(r.T.Context(), someCode)
	require.NoError(r.T, err)
}

func TestEachAttemptGetsItsCodeAndVariablesAndLeaksNoValue(t *testing.T) {
	const secret = "hunter2-hunter2"
	envSecret := codestore.NewEnvName()
	r := newJobRun(t, rayv1.HTTPMode, runsSomeCode, func(job *rayv1.RayJob) { job.Spec.EnvSecret = envSecret })
	r.storeSomeCode()
	require.NoError(t, r.codeStore().PutEnv(t.Context(), envSecret, map[string]string{"TOKEN": secret}))

	for attempt := range 2 {
		r.runAttempt()
		assert.Equal(t, someCode, r.ray.Package(someCodeRef.Name))
		require.Len(t, r.ray.Received(), 1)
		assert.Contains(t, r.ray.Received()[0], secret)

		heads := r.Pods(head)
		r.ray.Print(r.id, "the token is "+secret+"\n")
		r.ray.Exit(r.id, 1)
		if attempt == 0 {
			r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.Attempt == 2 })
			r.Delete(&heads[0]) // no garbage collector runs here
		}
	}

	r.awaitSavedLog("the token is ***\n")
	_, job := r.AwaitEnd("j")
	assert.Contains(t, job.Status.Message, "the token is ***")
	events := &corev1.EventList{}
	require.NoError(t, admin.List(t.Context(), events, client.InNamespace(r.Namespace)))
	shown, err := json.Marshal([]any{job, events, r.logged()})
	require.NoError(t, err)
	assert.NotContains(t, string(shown), secret)
}

func TestTheSubmitterIsMadeOnlyOnceRayHasTheCode(t *testing.T) {
	r := newJobRun(t, rayv1.K8sJobMode, runsSomeCode)
	r.storeSomeCode()
	r.answer("PUT /api/packages/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the GCS is busy", http.StatusInternalServerError)
	})
	r.AwaitStage("j", rayv1.JobInitializing)
	r.startRay()

	job := r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.JobStatusCheckFailureStartTime != nil })
	assert.Equal(t, rayv1.JobInitializing, job.Status.JobDeploymentStatus)
	assert.Contains(t, meta.FindStatusCondition(job.Status.Conditions, rayv1.ConditionComplete).Message, "the GCS is busy")
	assert.Error(t, r.Get("j", &batchv1.Job{}))

	r.inFront.Store(nil)
	r.awaitExists("j", &batchv1.Job{})
	assert.Equal(t, someCode, r.ray.Package(someCodeRef.Name))
}

func TestAJobWhoseSecretsAreUnusableFailsForGood(t *testing.T) {
	for reason, edit := range map[string]fixture.JobEdit{
		"StoredCodeMissing": runsSomeCode,
		"EnvSecretMissing":  func(job *rayv1.RayJob) { job.Spec.EnvSecret = "opaque" },
	} {
		t.Run(reason, func(t *testing.T) {
			r := newJobRun(t, rayv1.HTTPMode, edit)
			r.Create(&corev1.Secret{ObjectMeta: r.Meta("opaque"), StringData: map[string]string{"A": "not for jobs"}})
			r.AwaitStage("j", rayv1.JobInitializing)
			r.startRay()

			outcome, job := r.AwaitEnd("j")
			assert.Equal(t, "Failed//"+reason, outcome)
			assert.Contains(t, job.Status.Message, "kubectl ray job submit")
			assert.Empty(t, r.ray.Received())
			r.AwaitClusters()
		})
	}
}
