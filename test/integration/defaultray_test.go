package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/heliostat/heliostat/internal/plugin"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

var namedVersion = regexp.MustCompile(`(?:rayproject/ray:|rayVersion: "?)(\d+\.\d+\.\d+)`)

func rayVersionsIn(text string) []string {
	versions := sets.New[string]()
	for _, match := range namedVersion.FindAllStringSubmatch(text, -1) {
		versions.Insert(match[1])
	}
	return sets.List(versions)
}

// The default is the Ray that the real-Ray tests run.
func TestClientsAndExamplesShareOneDefaultRay(t *testing.T) {
	t.Parallel()
	want := rayVersionsIn(fixture.Image)
	require.True(t, rayspec.Version(want[0]).Has(rayspec.AgentDemandsToken), "a token must protect a default cluster")

	streams, _, created, problems := genericiooptions.NewTestIOStreams()
	args := []string{"create", "cluster", "c", "--dry-run", "--kubeconfig", kubeconfig(t)}
	require.Zero(t, plugin.Run(t.Context(), args, streams), problems.String())
	assert.Equal(t, want, rayVersionsIn(created.String()), "the plugin")

	chart, err := helmTemplate(t, "ray-cluster", "{}")
	require.NoError(t, err, chart)
	assert.Equal(t, []string{"2.52.0"}, rayVersionsIn(chart), "another default in the chart would outdate running pods")

	for _, directory := range []string{"clients/python/src", "examples", "internal/apiserver/jobform.go"} {
		var texts []byte
		err := filepath.WalkDir(filepath.Join("../..", directory), func(path string, entry fs.DirEntry, err error) error {
			// The rocksdb backend needs a newer Ray.
			if err != nil || entry.IsDir() || entry.Name() == "rocksdb.yaml" {
				return err
			}
			text, err := os.ReadFile(path)
			texts = append(texts, text...)
			return err
		})
		require.NoError(t, err)
		assert.Equal(t, want, rayVersionsIn(string(texts)), directory)
	}
}
