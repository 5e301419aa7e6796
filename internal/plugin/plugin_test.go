package plugin

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func offline(t *testing.T, stdin string, args ...string) (code int, out, problems string) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	streams, in, stdout, stderr := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	code = Run(t.Context(), args, streams)
	return code, stdout.String(), stderr.String()
}

func TestWhatIsGeneratedRenders(t *testing.T) {
	const file = `
name: filed
image: rayproject/ray:2.54.0
head: {cpu: 1}
worker-groups: [{name: a, gpu: 1}, {replicas: 2}]
gke: {gcsfuse: {bucket-name: b, mount-path: /b}}
`
	for want, args := range map[string][]string{
		"service/dev-headless\n": {
			"create", "cluster", "dev", "--dry-run", "--tls", "--auth", "--autoscaler=v2", "--worker-ray-start-params=num-cpus=1",
		},
		"pod/filed-worker-group-1-worker-x": {"create", "cluster", "--dry-run", "--file=-"},
		"raycluster.ray.io/my-train-":       {"job", "submit", "--dry-run", "--", "python", "src/My_train.py"},
	} {
		code, manifest, problems := offline(t, file, args...)
		require.Zero(t, code, problems)
		code, names, problems := offline(t, manifest, "render", "-f", "-", "-o", "name")
		require.Zero(t, code, problems)
		assert.Contains(t, names, want)
	}
}

func TestBadInputNamesTheCure(t *testing.T) {
	for want, line := range map[string]string{
		`worker-memory "4GB" is not a valid quantity`: "create cluster a --dry-run --worker-memory=4GB",
		"metadata.name: must be at most 53":           "create cluster A --dry-run",
		"metadata.labels: a valid label":              "create cluster a --dry-run --labels=a=-",
		"gke-tpu-topology":                            "create cluster a --dry-run --worker-tpu=4",
		"--tls cannot be used with --file":            "create cluster a --file=- --tls",
		"there is no entrypoint":                      "job submit",
		"--tls describes a new cluster":               "job submit -c a --tls -- true",
		"--headers is not a JSON object":              "job submit --headers=[] -- true",
		"--verify absent holds no certificate":        "job submit --verify=absent -- true",
		"nowhere: no such file":                       "job submit --working-dir=nowhere -- true",
		"put tlsOptions and authOptions in the file":  "job submit -f - --auth -- true",
		"there is no RayCluster":                      "render -f -",
		`unknown command "clutser"`:                   "get clutser",

		"spec.tlsOptions: is forbidden": "render -f ../../examples/secure.yaml --operator-flag=--feature-gates=RayClusterMTLS=false",
	} {
		code, _, problems := offline(t, "", strings.Fields(line)...)
		assert.Equal(t, 1, code, line)
		assert.Contains(t, problems, want)
	}
}

func TestRenderRefusesWhatOnlyTheCRDDoes(t *testing.T) {
	const cluster = `
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: c}
spec:
  headGroupSpec:
    template:
      spec:
        volumes: [{name: a, emptyDir: {}}, {name: b, emptyDir: {}}]
        containers:
        - {name: ray, image: rayproject/ray:2.54.0, volumeMounts: [{name: a, mountPath: /data}, {name: b, mountPath: /data}]}
`
	code, out, problems := offline(t, cluster, "render", "-f", "-")
	assert.Equal(t, 1, code)
	assert.Empty(t, out)
	assert.Contains(t, problems, "containers[0].volumeMounts[1]: has the same mountPath as an earlier entry")

	_, _, problems = offline(t, strings.Replace(cluster, "{name: c}", "{name: C}", 1), "render", "-f", "-")
	assert.Equal(t, 1, strings.Count(problems, "metadata.name"), "a fault that both find is given once")
}

func TestRenderWarnsOfAnEscapedEntrypointAndPassesItAsTyped(t *testing.T) {
	const job = `
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: c}
spec:
  entrypoint: echo one \; echo two
  rayClusterSpec:
    headGroupSpec: {template: {spec: {containers: [{name: ray, image: rayproject/ray:2.54.0}]}}}
`
	code, out, problems := offline(t, job, "render", "-f", "-")
	assert.Zero(t, code)
	assert.Contains(t, problems, `Warning: -: RayJob c: spec.entrypoint: has a quoted or escaped ";"`)
	assert.Contains(t, out, `echo one \\; echo two`)
}

func TestEntrypointKeepsItsWords(t *testing.T) {
	assert.Equal(t, `python -c 'print('\''$A'\'')' ''`, entrypointOf([]string{"python", "-c", "print('$A')", ""}))
	assert.Equal(t, "a && b", entrypointOf([]string{"a && b"}))
}

func TestReattachedLogRepeatsNothing(t *testing.T) {
	var out bytes.Buffer
	w := &resumingWriter{out: &out}
	for _, stream := range [][]string{{"one\n", "tw"}, {"one\ntwo\n", "three\n"}, {"one\n"}} {
		w.restart()
		for _, piece := range stream {
			_, _ = w.Write([]byte(piece))
		}
	}
	rest, joins := w.restOf("one\ntwo\nthree\nfour\n")
	assert.True(t, joins)
	assert.Equal(t, "one\ntwo\nthree\nfour\n", out.String()+rest)
}

func TestArchiveCannotWriteOutsideItsDirectory(t *testing.T) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	require.NoError(t, writer.WriteHeader(&tar.Header{Name: "../outside"}))
	require.NoError(t, writer.Close())

	parent := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(parent, "logs"), 0o755))
	root, err := os.OpenRoot(filepath.Join(parent, "logs"))
	require.NoError(t, err)
	assert.Error(t, unpack(&archive, root))
	assert.NoFileExists(t, filepath.Join(parent, "outside"))
}
