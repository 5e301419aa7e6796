package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The command lines that read a manifest, a cluster's shape and the operator's config from FILE.
const (
	readsManifest = "render -f FILE"
	readsShape    = "create cluster --dry-run --file FILE"
	readsConfig   = "render -f ../../examples/demo.yaml --operator-flag=--config=FILE"
)

func refusalOf(t *testing.T, line, text string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	code, _, problems := offline(t, "", strings.Fields(strings.Replace(line, "FILE", path, 1))...)
	assert.Equal(t, 1, code, line)
	return problems
}

func TestPastedYAMLNamesTheLineAndTheCure(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n\tb: c\n":         "line 2 of the file is indented with a tab",
		"```yaml\na: b\n```\n": "line 1 of the file is a Markdown fence",
		"a:\u00a0b\nc: d\n":    "line 1 of the file has a no-break space",
	} {
		for _, line := range []string{readsManifest, readsShape, readsConfig} {
			assert.Contains(t, refusalOf(t, line, text), want, line)
		}
	}
}

func TestWrongValueNamesItsField(t *testing.T) {
	assert.Contains(t, refusalOf(t, readsShape, `{name: c, worker-groups: [{replicas: "2"}]}`),
		"worker-groups[0].replicas: must be a whole number, with no quotes")
	assert.Contains(t, refusalOf(t, readsConfig, `qps: "100"`), ": qps must be a number, with no quotes")
	assert.Contains(t, refusalOf(t, readsShape, "tls: true"), "the cluster has no name")
}

func TestRenderSaysWhyItPrintsNothing(t *testing.T) {
	const job = `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: j},
  spec: {entrypoint: date, clusterSelector: {ray.io/cluster: c}}}`
	code, out, remarks := offline(t, job, "render", "-f", "-")

	assert.Zero(t, code)
	assert.Empty(t, out)
	assert.Contains(t, remarks, "RayJob j is valid")
}
