package plugin

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// plainKubernetes is kubernetes without its start of new jobs, and so it honours a dry run.
func plainKubernetes(t *testing.T, objects ...client.Object) client.WithWatch {
	api := kubernetes(t, objects...)
	create := func(ctx context.Context, _ client.WithWatch, object client.Object, options ...client.CreateOption) error {
		if slices.Contains(options, client.CreateOption(client.DryRunAll)) {
			return nil
		}
		return api.Create(ctx, object)
	}
	return interceptor.NewClient(api, interceptor.Funcs{Create: create})
}

func directoryWith(t *testing.T, name string, contents []byte) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), contents, 0o644))
	return dir
}

func jobNamed(t *testing.T, api client.Client, name string) *rayv1.RayJob {
	job := &rayv1.RayJob{}
	require.NoError(t, api.Get(t.Context(), client.ObjectKey{Namespace: "ns", Name: name}, job))
	return job
}

func secretsIn(t *testing.T, api client.Client) []corev1.Secret {
	var secrets corev1.SecretList
	require.NoError(t, api.List(t.Context(), &secrets))
	return secrets.Items
}

func TestSubmitStoresTheCodeAndKeepsSecretsOutOfTheJob(t *testing.T) {
	api := plainKubernetes(t)
	dir := directoryWith(t, "main.py", []byte("print(1)"))
	const env = `{"env_vars": {"TOKEN": "sesame"}, "pip": ["--index-url https://me:hunter2@pypi.example/simple", "tool"]}`
	submit := "job submit --no-wait --retries=2 --disruption-retries=9 --working-dir=" + dir

	result := runWith(t, api, "", submit+" --name=j", "--runtime-env-json="+env, `--metadata-json={"a":"b"}`, "true")
	require.NoError(t, result.err)
	job := jobNamed(t, api, "j")
	assert.Equal(t, "rayjob/j submitted as "+job.Spec.JobID+"\n", result.out)
	assert.Contains(t, result.said, "kubectl ray job logs -f j -n ns")
	assert.Equal(t, rayv1.HTTPMode, job.Spec.SubmissionMode)
	assert.Equal(t, new(int32(2)), job.Spec.BackoffLimit)
	assert.Equal(t, new(int32(9)), rayspec.DisruptionLimit(&job.Spec))
	assert.Equal(t, map[string]string{"a": "b"}, job.Spec.Metadata)
	assert.NotContains(t, job.Annotations, rayv1.AnnotationLogWanted)

	manifest, err := yaml.Marshal(job)
	require.NoError(t, err)
	assert.NotRegexp(t, "sesame|hunter2", string(manifest)+result.said)
	assert.Contains(t, job.Spec.RuntimeEnvYAML, "https://${HELIOSTAT_URL_CREDENTIAL_1}@pypi.example/simple")

	store := codestore.Store{Reader: api, Namespace: "ns"}
	variables, err := store.Env(t.Context(), job.Spec.EnvSecret)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"TOKEN": "sesame", "HELIOSTAT_URL_CREDENTIAL_1": "me:hunter2"}, variables)
	code, err := store.Open(t.Context(), codestore.RefsIn(job.Spec.RuntimeEnvYAML)[0].Digest)
	require.NoError(t, err)
	zipped, err := io.ReadAll(code)
	require.NoError(t, err)
	assert.Contains(t, string(zipped), "main.py")

	assert.Contains(t, runWith(t, api, "", submit+" true").said, "is unchanged, and already stored")
	assert.Len(t, secretsIn(t, api), 2)
}

func TestDryRunShowsTheURIAndStoresNothing(t *testing.T) {
	api := plainKubernetes(t)
	result := runWith(t, api, "", `job submit --dry-run --runtime-env-json={"env_vars":{"A":"sesame"}} --working-dir=`+t.TempDir()+" true")

	require.NoError(t, result.err)
	assert.Contains(t, result.out, "working_dir: gcs://heliostat_")
	assert.NotContains(t, result.out, "sesame")
	assert.Contains(t, result.said, "was not stored")
	assert.Empty(t, secretsIn(t, api))
}

func TestWhatCannotBeStoredGoesByTheTunnel(t *testing.T) {
	weights := make([]byte, codestore.MaxSize)
	_, _ = rand.Read(weights)
	const interactive = `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: j},
  spec: {submissionMode: InteractiveMode, rayClusterSpec: {headGroupSpec: {template: {spec: {containers: [{name: ray, image: i}]}}}}}}`

	for flag, want := range map[string]struct{ why, cure string }{
		"--working-dir=" + directoryWith(t, "weights.bin", weights): {"larger than 8 MiB", `8.0 MiB  weights.bin\n.*\.rayignore.*image.*volume.*URI`},

		"--address=http://127.0.0.1:1":                     {"--address is given", "leave that flag out"},
		"--entrypoint-memory=1":                            {"--entrypoint-memory is given", "leave that flag out"},
		"--filename=-":                                     {"says InteractiveMode", "to HTTPMode"},
		"--working-dir=https://sesame@host.example/a.zip":  {"working_dir may hold a credential", "take the password"},
		`--runtime-env-json={"env_vars":{"a/b":"sesame"}}`: {"a Secret cannot hold", "name is not valid"},
	} {
		result := runWith(t, plainKubernetes(t), interactive, "job submit --dry-run "+flag+" true")
		require.NoError(t, result.err, flag)
		assert.Contains(t, result.out, "submissionMode: InteractiveMode", flag)
		assert.NotContains(t, result.out+result.said, "sesame")
		assert.Contains(t, result.said, want.why)

		for _, needsStoring := range []string{"--retries=1", "--schedule=@daily"} {
			err := runWith(t, plainKubernetes(t), interactive, "job submit "+needsStoring+" "+flag+" true").err
			require.ErrorContains(t, err, "stored code, but", flag)
			assert.Regexp(t, want.cure, err.Error())
		}
	}
}

func TestAnOlderOperatorGetsNoStoredCode(t *testing.T) {
	olderCRD := func(ctx context.Context, api client.WithWatch, object client.Object, options ...client.CreateOption) error {
		if job, ok := object.(*rayv1.RayJob); ok && job.Spec.EnvSecret != "" {
			return apierrors.NewBadRequest(`RayJob in version "v1" cannot be handled as a RayJob: ` +
				`strict decoding error: unknown field "spec.envSecret"`)
		}
		return api.Create(ctx, object, options...)
	}
	api := interceptor.NewClient(plainKubernetes(t, fixture.Cluster()), interceptor.Funcs{Create: olderCRD})
	submit := "job submit --working-dir=" + t.TempDir()

	assert.ErrorContains(t, runWith(t, api, "", submit+" --retries=1 true").err, "the operator is too old for stored code: ask for")
	assert.Empty(t, secretsIn(t, api))
}

func TestTheTrialOfTheOperatorPassesItsWebhook(t *testing.T) {
	webhook := func(ctx context.Context, api client.WithWatch, object client.Object, options ...client.CreateOption) error {
		if faults := validate.Object(object, defaultSettings).Faults; len(faults) > 0 {
			return apierrors.NewBadRequest(faults.String())
		}
		return api.Create(ctx, object, options...)
	}
	api := interceptor.NewClient(plainKubernetes(t), interceptor.Funcs{Create: webhook})

	const file = "../../examples/job.yaml"
	require.NoError(t, runWith(t, api, "", "job submit --no-wait --name=j -f "+file+" --working-dir="+t.TempDir()).err)
	assert.Equal(t, rayv1.K8sJobMode, jobNamed(t, api, "j").Spec.SubmissionMode)
}

func TestTheTunnelSendsCodeAndVariablesPastTheJob(t *testing.T) {
	jobs := &fake.Jobs{}
	head := httptest.NewServer(jobs)
	defer head.Close()
	api := kubernetes(t, fixture.Cluster())

	line := `job submit -c c --name=j --runtime-env-json={"env_vars":{"A":"sesame"}} --address=` + head.URL
	require.NoError(t, runWith(t, api, "", line+" --working-dir="+t.TempDir()+" true").err)

	assert.Contains(t, jobs.Received()[0], `"env_vars":{"A":"sesame"}`)
	assert.NotNil(t, jobs.Package(codestore.RefsIn(jobs.Received()[0])[0].Name))
	assert.Empty(t, jobNamed(t, api, "j").Spec.RuntimeEnvYAML)
	assert.Empty(t, secretsIn(t, api))
}

func TestAFileKeepsItsModeWhereThatWorks(t *testing.T) {
	const file = `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: j},
  spec: {OWN rayClusterSpec: {headGroupSpec: {template: {spec: {containers: [{name: ray, image: i}]}}}}}}`
	code := "--working-dir=" + t.TempDir()

	for _, test := range []struct{ own, flag, want string }{
		{own: "submissionMode: SidecarMode,", want: "SidecarMode"},
		{own: "submissionMode: SidecarMode,", flag: code, want: "HTTPMode"},
		{own: "submissionMode: K8sJobMode,", flag: code, want: "K8sJobMode"},
		{own: "submissionMode: K8sJobMode,", flag: `--runtime-env-json={"env_vars":{"A":"b"}}`, want: "HTTPMode"},
		{own: `runtimeEnvYAML: "working_dir: /in/the/image",`, want: "working_dir: /in/the/image"},
		{own: `runtimeEnvYAML: "env_vars: {A: mine}",`, flag: code, want: "A: mine"},
	} {
		result := runWith(t, plainKubernetes(t), strings.Replace(file, "OWN", test.own, 1), "job submit --dry-run -f - "+test.flag+" true")
		require.NoError(t, result.err, test)
		assert.Contains(t, result.out, test.want, test)
	}
}

func TestCredentialsAreFoundInURLs(t *testing.T) {
	for line, want := range map[string]string{
		"-i https://me:p@ss@host/simple":                  "-i https://X@host/simple",
		"tool @ git+https://token@host/tool.git@v1#egg=a": "tool @ git+https://X@host/tool.git@v1#egg=a",
		"https://host/a.whl?sig=1&b=2 ; os_name == 'nt'":  "https://host/a.whl?X ; os_name == 'nt'",
		"-i https://me:${TOKEN}@host/simple":              "",
		"git+ssh://git@host/tool.git":                     "",
		"git+https://host/tool.git@v1":                    "",
		"abfss://container@account.example/a.zip":         "",
	} {
		got := replaceCredentials(line, func(string) string { return "X" })
		assert.Equal(t, cmp.Or(want, line), got)
	}

	conda := map[string]any{"dependencies": []any{map[string]any{"pip": []any{"-i https://me:secret@host"}}}}
	assert.Equal(t, "conda", fieldWithCredential(map[string]any{"conda": conda}))
}

func TestScheduleCreatesACronJobAndThenUpdatesIt(t *testing.T) {
	api := plainKubernetes(t)
	submit := "job submit --name=n --queue=q --time-zone=Asia/Tokyo --schedule=@yearly true --working-dir="
	cron := &rayv1.RayCronJob{}
	key := client.ObjectKey{Namespace: "ns", Name: "n"}

	result := runWith(t, api, "", submit+directoryWith(t, "a.py", nil))
	require.NoError(t, result.err)
	assert.Equal(t, "raycronjob/n created\n", result.out)
	assert.Regexp(t, `The next run is at \d+-01-01 00:00 JST`, result.said)
	require.NoError(t, api.Get(t.Context(), key, cron))
	assert.True(t, cron.Spec.JobTemplate.ShutdownAfterJobFinishes)
	assert.Empty(t, cron.Spec.JobTemplate.JobID)
	assert.Equal(t, "q", cron.Spec.JobMetadata.Labels[rayspec.KueueQueueLabel])
	assert.Empty(t, cron.Labels)

	firstCode := cron.Spec.JobTemplate.RuntimeEnvYAML
	require.NoError(t, runWith(t, api, "", "suspend cronjob/n").err)
	result = runWith(t, api, "", submit+directoryWith(t, "b.py", nil))
	assert.Equal(t, "raycronjob/n updated\n", result.out)
	assert.Contains(t, result.said, "It is suspended")
	require.NoError(t, api.Get(t.Context(), key, cron))
	assert.NotEqual(t, firstCode, cron.Spec.JobTemplate.RuntimeEnvYAML)
}

func TestSubmitRefusesFlagsThatCannotHold(t *testing.T) {
	for flags, want := range map[string]string{
		"--schedule=soon":                             "write five fields",
		"--schedule=":                                 "--schedule is empty",
		"--schedule=@daily --time-zone=Mars":          "use an IANA name",
		"--schedule=@daily --concurrency-policy=Some": "concurrencyPolicy",
		"--schedule=@daily --keep-cluster":            "leave a cluster behind",
		"--schedule=@daily --submission-id=a":         "an id of its own",
		"--time-zone=UTC":                             "give --schedule too",
		"--retries=-1":                                "cannot be negative",
		"--retries=1 -c c":                            "retried on a new cluster",
		`--runtime-env-json={"env_vars":{"A":1}}`:     "env_vars.A is not a string",
	} {
		assert.ErrorContains(t, runWith(t, plainKubernetes(t), "", "job submit --dry-run "+flags+" true").err, want)
	}
}

func TestAClusterThatWouldStayForEverGetsAWarning(t *testing.T) {
	const warning = "the job's cluster will stay"
	assert.Contains(t, runWith(t, plainKubernetes(t), "", "job submit --dry-run true").said, warning)
	for _, flag := range []string{"--keep-cluster", "--ttl-seconds-after-finished=9", "--queue=q", "-c c", "--schedule=@daily"} {
		assert.NotContains(t, runWith(t, plainKubernetes(t), "", "job submit --dry-run "+flag+" true").said, warning, flag)
	}
	assert.NotContains(t, runWith(t, plainKubernetes(t, everyDefault(t)), "", "job submit --dry-run true").said, warning)

	_, manifest, _ := offline(t, "", "job", "submit", "--dry-run", "true")
	_, _, said := offline(t, manifest, "render", "-f", "-")
	assert.Contains(t, said, "spec.shutdownAfterJobFinishes: is not set")
	_, _, said = offline(t, strings.Replace(manifest, "\nspec:", "\nspec:\n  shutdownAfterJobFinishes: false", 1), "render", "-f", "-")
	assert.Empty(t, said)
}
