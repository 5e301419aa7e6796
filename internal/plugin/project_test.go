package plugin

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func inProject(t *testing.T, text string) {
	inDirectoryWith(t, map[string]string{"heliostat.yaml": text, "src/train.py": "pass"})
}

// projectJob gives the job that some flags print, with no Kubernetes, and what the command says besides.
func projectJob(t *testing.T, flags string) (*rayv1.RayJob, string) {
	t.Helper()
	code, out, said := offline(t, "", strings.Fields("job submit --dry-run "+flags+" -- true")...)
	require.Zero(t, code, said)
	job := &rayv1.RayJob{}
	require.NoError(t, yaml.Unmarshal([]byte(out), job))
	return job, said
}

func projectFaults(t *testing.T, flags string) string {
	t.Helper()
	code, _, problems := offline(t, "", strings.Fields("job submit --dry-run "+flags+" -- true")...)
	assert.Equal(t, 1, code, problems)
	return problems
}

func codeOf(job *rayv1.RayJob) []string {
	return regexp.MustCompile(`gcs://\S+`).FindAllString(job.Spec.RuntimeEnvYAML, -1)
}

func TestAFlagWinsOverASectionOverSharedKeysOverTheTeam(t *testing.T) {
	api := kubernetes(t, everyDefault(t))
	inProject(t, `
head-cpu: 3
worker-cpu: 3
worker-gpu: 3
tls: false
labels: {a: shared, b: shared}
annotations: {url: "x=1,y=2", quoted: '"a"'}
env: {A: shared, B: shared, C: shared, D: shared}
working-dir: .
cluster:
  worker-cpu: 4
  worker-gpu: 4
  env: [B=section, C=section]
job: {head-cpu: 9}
`)
	result := runWith(t, api, "", "create cluster c --worker-gpu=5 --env=C=flag --secret=D=s/k --labels=b=flag --dry-run")
	require.NoError(t, result.err)
	cluster := &rayv1.RayCluster{}
	require.NoError(t, yaml.Unmarshal([]byte(result.out), cluster))

	head := fixture.HeadContainer(cluster).Resources.Limits
	worker := fixture.WorkerContainer(cluster)
	assert.Equal(t, "2Gi", head.Memory().String())
	assert.Equal(t, "3", head.Cpu().String())
	assert.Equal(t, "4", worker.Resources.Limits.Cpu().String())
	assert.Equal(t, "5", worker.Resources.Limits.Name("nvidia.com/gpu", "").String())
	assert.Nil(t, cluster.Spec.TLSOptions)
	assert.Subset(t, cluster.Labels, map[string]string{"a": "shared", "b": "flag"})
	assert.Equal(t, "x=1,y=2", cluster.Annotations["url"])
	assert.Equal(t, `"a"`, cluster.Annotations["quoted"])
	assert.NotNil(t, worker.Env[0].ValueFrom)
	assert.Equal(t, []corev1.EnvVar{{Name: "A", Value: "shared"}, {Name: "B", Value: "section"}, {Name: "C", Value: "flag"}},
		worker.Env[1:])
	assert.Contains(t, result.said, "Using heliostat.yaml: head-cpu=3, tls=false, labels, annotations, env, worker-cpu=4 (")
}

func TestAnEnvFileOnTheCommandLineWinsOverTheProjectsVariables(t *testing.T) {
	inProject(t, "{env: {MODE: dev, OTHER: kept}, env-file: dev.env}")
	require.NoError(t, os.WriteFile("dev.env", []byte("MODE=filed"), 0o600))
	require.NoError(t, os.WriteFile("prod.env", []byte("MODE=prod"), 0o600))

	job, _ := projectJob(t, "")
	assert.YAMLEq(t, "env_vars: {MODE: dev, OTHER: kept}", job.Spec.RuntimeEnvYAML)
	job, _ = projectJob(t, "--env-file=prod.env")
	assert.YAMLEq(t, "env_vars: {OTHER: kept}", job.Spec.RuntimeEnvYAML)
}

func TestAFlagWinsOverTheKeysThatItExcludes(t *testing.T) {
	inProject(t, "{worker-gpu: 1, tls: false, queue: ml, time-zone: UTC, job: {retries: 2, ttl-seconds-after-finished: 5}}")
	job, _ := projectJob(t, "-c dev")
	assert.Nil(t, job.Spec.RayClusterSpec)
	assert.Empty(t, job.Labels)
	job, _ = projectJob(t, "--keep-cluster")
	assert.False(t, job.Spec.ShutdownAfterJobFinishes)

	inProject(t, "{worker-gpu: 1, job: {ray-cluster: dev}}")
	job, _ = projectJob(t, "")
	assert.Equal(t, "dev", job.Spec.ClusterSelector[rayv1.LabelCluster])
	for _, flag := range []string{"--head-cpu=1", "--ray-cluster="} {
		job, _ = projectJob(t, flag)
		require.NotNil(t, job.Spec.RayClusterSpec, flag)
		assert.Contains(t, job.Spec.RayClusterSpec.WorkerGroupSpecs[0].Template.Spec.Containers[0].Resources.Limits,
			corev1.ResourceName("nvidia.com/gpu"))
	}
}

func TestPathsAreRelativeToTheProjectFile(t *testing.T) {
	inProject(t, "{namespace: ml, working-dir: ., job: {runtime-env-json: {py_modules: [src], pip: needs.txt}}}")
	require.NoError(t, os.WriteFile("needs.txt", []byte("numpy"), 0o600))
	fromRoot, _ := projectJob(t, "")
	require.Len(t, codeOf(fromRoot), 2)

	t.Chdir("src")
	fromBelow, said := projectJob(t, "")
	assert.Contains(t, said, "Using "+filepath.Join("..", "heliostat.yaml")+": namespace=ml, working-dir=..,")
	assert.Equal(t, "ml", fromBelow.Namespace)
	assert.Equal(t, fromRoot.Spec.RuntimeEnvYAML, fromBelow.Spec.RuntimeEnvYAML)
	assert.Contains(t, fromBelow.Spec.RuntimeEnvYAML, "numpy")

	plain, said := projectJob(t, "--no-project-file")
	assert.Empty(t, plain.Spec.RuntimeEnvYAML)
	assert.NotContains(t, said, "heliostat.yaml")
	assert.Contains(t, projectFaults(t, "--project-file=other.yaml"), "--project-file other.yaml does not exist")
}

func TestARuntimeEnvironmentOnTheCommandLineKeepsItsDirectory(t *testing.T) {
	inProject(t, "working-dir: .")
	job, _ := projectJob(t, `--runtime-env-json={"working_dir":"s3://b/code.zip"}`)
	assert.Contains(t, job.Spec.RuntimeEnvYAML, "s3://b/code.zip")
}

func TestAServiceTakesTheProjectsFlags(t *testing.T) {
	inProject(t, "{runtime-env-json: {pip: [numpy]}, env: {MODE: fast}, serve: {max-replicas: 3, route-prefix: /api}}")
	require.NoError(t, os.WriteFile("src/serve.yaml", []byte("applications: [{name: a, import_path: a:app}]"), 0o600))
	t.Chdir("src")
	deploy := func(words string) (*rayv1.RayService, string) {
		code, out, said := offline(t, "", strings.Fields("serve deploy s --dry-run "+words)...)
		require.Zero(t, code, said)
		service := &rayv1.RayService{}
		require.NoError(t, yaml.Unmarshal([]byte(out), service))
		return service, out + said
	}

	service, all := deploy("train:app")
	assert.Equal(t, new(int32(3)), service.Spec.RayClusterConfig.WorkerGroupSpecs[0].MaxReplicas)
	for _, want := range []string{"numpy", "route_prefix: /api", "fast", "The code in . ("} {
		assert.Contains(t, all, want)
	}

	_, all = deploy("serve.yaml --unset-env=MODE")
	assert.Contains(t, all, "Passing over route-prefix in "+filepath.Join("..", "heliostat.yaml"))
	assert.NotContains(t, all, "numpy")
	assert.NotContains(t, all, "fast")
}

func TestEveryCommandWorksInTheProjectsNamespace(t *testing.T) {
	inProject(t, "{namespace: ns, misspelt: 1}")
	t.Setenv("KUBECONFIG", "none")
	streams, _, _, said := genericiooptions.NewTestIOStreams()
	a := &app{
		IOStreams: streams,
		flags:     genericclioptions.NewConfigFlags(true),
		scheme:    runtime.NewScheme(),
		client:    kubernetes(t, fixture.Cluster()),
	}

	require.NoError(t, a.execute(t.Context(), []string{"get", "cluster", "c"}))
	assert.Equal(t, "Using heliostat.yaml: namespace=ns (--no-project-file ignores it)\n", said.String())
}

func TestAProjectFileCannotReachBeyondItsProject(t *testing.T) {
	outside := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "keys"), []byte("A=sesame"), 0o600))
	const credentials = "must not choose where your credentials go"
	const leaves = "leads out of the project"
	for text, want := range map[string]string{
		"server: https://127.0.0.1:1":          credentials,
		"kubeconfig: mine":                     credentials,
		"context: prod":                        credentials,
		"cluster: prod":                        "cluster: must be a mapping",
		"job: {cluster: prod}":                 credentials,
		"cluster: {as: admin}":                 credentials,
		"job: {address: 'http://127.0.0.1:1'}": credentials,
		"headers: '{}'":                        credentials,
		"cluster: {file: c.yaml}":              "is for one run",
		"env: [HOME]":                          "a file may not read your environment",
		"env: {HOME: }":                        "env.HOME: has no value",
		"env-file: ~/.aws/credentials":         leaves,
		"env-file: " + outside + "/keys":       leaves,
		"env-file: link/keys":                  leaves,
		"env-file: s3://../../keys":            leaves,
		"output: link/new":                     leaves,
		"output: src/..":                       "is the whole project",
		"working-dir: ..":                      leaves,
		"working-dir: .git":                    leaves,
		"working-dir: .":                       "the link link " + leaves,
		"runtime-env-json: {py_modules: [..]}": leaves,
		"runtime-env-json: {pip: link/keys}":   leaves,
	} {
		inProject(t, text)
		require.NoError(t, os.Symlink(outside, "link"))
		assert.Contains(t, projectFaults(t, ""), want, text)
	}

	// What the user types is trusted.
	inProject(t, "runtime-env-json: {py_modules: [src]}")
	job, _ := projectJob(t, "--working-dir="+outside)
	assert.Len(t, codeOf(job), 2)
}

func TestAProjectFileGivesAllItsFaults(t *testing.T) {
	inProject(t, `
worker-gpus: 1
worker-replicas: "2"
head-memory: 4
volume: [data]
image: a
image: b
job:
  idle-timeout: 1h
  ray-cluster: dev
  tls: true
cluster:
  idle-timeout: 30
jobs: {}
`)
	assert.ElementsMatch(t, []string{
		`worker-gpus: "worker-gpus" is unknown: did you mean "worker-gpu"?`,
		"worker-replicas: must be a whole number, with no quotes",
		`head-memory: "4" is less than 1Mi, because it counts bytes: give it a unit, as in 4Gi or 512Mi`,
		`volume: "data" is not a volume: write CLAIM:/path, CLAIM:/path:ro, configmap:NAME:/path or secret:NAME:/path`,
		"image: is given again on line 7: keep one",
		"job.idle-timeout: is not for this section: move it to cluster",
		"job.tls: cannot be used with job.ray-cluster: remove one, or move the other commands' settings to their own sections",
		"cluster.idle-timeout: must be a length of time with its unit: write it as in 90s, 30m or 2h",
		`jobs: "jobs" is unknown: did you mean "job"?`,
	}, strings.Split("\n"+strings.TrimSpace(projectFaults(t, "")), "\nerror: heliostat.yaml: ")[1:])

	inProject(t, "job:\n\ttls: true\n")
	assert.Equal(t, "error: heliostat.yaml: line 2 of the file is indented with a tab: use spaces\n", projectFaults(t, ""))
}

func savedProject(t *testing.T) string {
	text, err := os.ReadFile("heliostat.yaml")
	require.NoError(t, err)
	return string(text)
}

func TestTheSecondRunNeedsNoFlags(t *testing.T) {
	inDirectoryWith(t, map[string]string{"train.py": "pass"})
	projectFaults(t, "--save --head-memory=4")
	assert.NoFileExists(t, "heliostat.yaml", "flags that fail are not saved")

	first, _ := projectJob(t, "--save -n ml --working-dir=. --worker-cpu=1 --max-replicas=3 --tls --labels=a=1 "+
		"--timeout=90s --ttl-seconds-after-finished=0 --name=j --submission-id=i")
	second, _ := projectJob(t, "--name=j --submission-id=i")
	assert.Equal(t, first, second)
}

func TestSaveKeepsTheRestOfTheFileAndNoSecret(t *testing.T) {
	inProject(t, `# Ours.
image: ours # pinned
cluster:
  namespace: old
  worker-max-replicas: 2
  env: {A: old, B: old}
  head-cpu: 1 # enough
`)
	t.Setenv("MINE", "sesame")
	t.Chdir("src")
	require.NoError(t, os.WriteFile(".env", []byte("F=sesame"), 0o600))

	result := runWith(t, kubernetes(t), "", "create cluster c --save --max-replicas=4 --head-cpu=2 --env=A=new --env=MINE "+
		"--env=HF_TOKEN=sesame --env=DB=pg://u:sesame@h --annotations=a=https://h/?sig=sesame --env-file=.env --token=sesame")

	require.NoError(t, result.err)
	t.Chdir("..")
	assert.Equal(t, `# Ours.
image: ours # pinned
cluster:
  env:
    - B=old
    - A=new
  head-cpu: "2" # enough
  env-file:
    - src/.env
  max-replicas: 4
namespace: ns
`, savedProject(t))
	assert.Contains(t, result.said, "Not saved: --annotations, --env MINE, --env HF_TOKEN, --env DB, --token.")
	assert.NotContains(t, result.said, "sesame")
}

func TestAnEnvFileIsNotUploadedUnasked(t *testing.T) {
	inDirectoryWith(t, map[string]string{"train.py": "pass"})
	without, _ := projectJob(t, "--working-dir=.")

	require.NoError(t, os.WriteFile(".env", []byte("A=1"), 0o600))
	with, said := projectJob(t, "--working-dir=.")

	assert.Equal(t, codeOf(without), codeOf(with))
	assert.Contains(t, said, "Not uploading .env, which may hold secrets: pass the variables with --env-file .env, "+
		"or upload the file with the line !.env in .rayignore\n")
}
