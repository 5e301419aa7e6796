package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/test/fixture"
)

func redacted(t *testing.T, object client.Object) (string, *mask.Stream) {
	copied, err := Object(object)
	require.NoError(t, err)
	secrets := mask.NewStream(copied.Secrets)
	text, err := copied.JSON(secrets.Text)
	require.NoError(t, err)
	return string(text), secrets
}

func TestNoSecretIsLeftInAnObjectOrInATextThatQuotesIt(t *testing.T) {
	const secret = "hunter2hunter2hunter2"
	head := func(job *rayv1.RayJob) *corev1.Container {
		return &job.Spec.RayClusterSpec.HeadGroupSpec.Template.Spec.Containers[0]
	}
	places := map[string]fixture.JobEdit{
		"variable":   func(j *rayv1.RayJob) { head(j).Env = []corev1.EnvVar{{Name: "HF_TOKEN", Value: secret}} },
		"URL in one": func(j *rayv1.RayJob) { head(j).Env = []corev1.EnvVar{{Name: "DB", Value: "pg://u:" + secret + "@db"}} },
		"arguments":  func(j *rayv1.RayJob) { head(j).Args = []string{"--api-key", secret} },
		"env_vars":   func(j *rayv1.RayJob) { j.Spec.RuntimeEnvYAML = "env_vars:\n  ANY: " + secret },
		"an alias":   func(j *rayv1.RayJob) { j.Spec.RuntimeEnvYAML = "{config: &a {X: " + secret + "}, env_vars: *a}" },
		"pip index":  func(j *rayv1.RayJob) { j.Spec.RuntimeEnvYAML = "pip: ['git+https://" + secret + "@example.com/x']" },
		"signed URL": func(j *rayv1.RayJob) {
			j.Spec.RuntimeEnvYAML = "working_dir: https://x/a.zip?a=1&X-Amz-Signature=" + secret
		},
		"flag":        func(j *rayv1.RayJob) { j.Spec.Entrypoint = "python a.py --token " + secret },
		"quoted":      func(j *rayv1.RayJob) { j.Spec.Entrypoint = "A=1 API_KEY='" + secret + "' python a.py" },
		"nested flag": func(j *rayv1.RayJob) { j.Spec.Entrypoint = "python a.py --set=db_password=" + secret },
		"metadata":    func(j *rayv1.RayJob) { j.Spec.Metadata = map[string]string{"wandb_api_key": secret} },
		"start param": func(j *rayv1.RayJob) {
			j.Spec.RayClusterSpec.HeadGroupSpec.RayStartParams = map[string]string{"redis-password": secret}
		},
		"Redis": func(j *rayv1.RayJob) {
			password := &rayv1.RedisCredential{Value: secret}
			j.Spec.RayClusterSpec.GcsFaultToleranceOptions = &rayv1.GcsFaultToleranceOptions{RedisPassword: password}
		},
	}
	for name, put := range places {
		job := fixture.Job(rayv1.HTTPMode, "python a.py")
		put(job)
		job.Status.Message = "it said " + secret

		text, secrets := redacted(t, job)
		assert.NotContains(t, text, "hunter2", name)
		assert.Equal(t, "it printed ***", secrets.Text("it printed "+secret), name)
	}
}

func TestDocumentsThatMayHoldSecretsAreLeftOut(t *testing.T) {
	job := fixture.Job(rayv1.HTTPMode, "python a.py")
	job.Spec.RuntimeEnvYAML = "env_vars: {KEY: hunter2"
	job.Annotations = map[string]string{"copy": `{"KEY": "hunter2"}`, "note": "nightly"}
	text, _ := redacted(t, job)
	assert.NotContains(t, text, "hunter2")
	assert.Contains(t, text, "nightly")

	service := fixture.Service()
	service.Spec.ServeConfigV2 = "applications: [{name: shop, runtime_env: {env_vars: {KEY: hunter2, PIN: 12345678}}}]"
	text, _ = redacted(t, service)
	assert.NotContains(t, text, "hunter2")
	assert.NotContains(t, text, "12345678")
	assert.Contains(t, text, "name: shop")
}

func TestWhatIsNoSecretStays(t *testing.T) {
	const command = "python a.py --max-tokens 512 --tokenizer=bert-base --token $TOKEN --url https://example.com/a?b=c"
	job := fixture.Job(rayv1.HTTPMode, command, func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Env = []corev1.EnvVar{{Name: "RAY_DEDUP_LOGS", Value: "0"}, {Name: "DATA", Value: "/mnt/data"}}
	})
	job.Spec.EnvSecret = "my-variables"

	text, secrets := redacted(t, job)
	for _, kept := range []string{command, `"value":"0"`, "my-variables", fixture.Image, `"kind":"RayJob"`} {
		assert.Contains(t, text, kept)
	}
	assert.Equal(t, "reading /mnt/data", secrets.Text("reading /mnt/data"))
	assert.Equal(t, "/mnt/data", job.Spec.RayClusterSpec.HeadGroupSpec.Template.Spec.Containers[0].Env[1].Value)
}
