package render

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
)

func FuzzManifest(f *testing.F) {
	paths, _ := filepath.Glob("../../examples/*.yaml")
	require.NotEmpty(f, paths)
	for i, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		for document := range strings.SplitSeq(string(text), "\n---\n") {
			manifest, err := yaml.YAMLToJSON([]byte(document))
			require.NoError(f, err)
			f.Add(manifest, uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, manifest []byte, scheduler uint8) {
		cfg := config.Default()
		cfg.BatchScheduler = []string{"", config.Volcano, config.YuniKorn, config.SchedulerPlugins}[scheduler%4]
		for _, object := range []interface {
			client.Object
			UnmarshalJSON([]byte) error
		}{&rayv1.RayCluster{}, &rayv1.RayJob{}, &rayv1.RayService{}, &rayv1.RayCronJob{}, &poolv1.RayClusterPool{}} {
			if object.UnmarshalJSON(manifest) != nil || len(validate.Object(object, cfg).Faults) > 0 {
				continue
			}
			before := object.DeepCopyObject()
			assert.Equal(t, Objects(object, cfg), Objects(object, cfg), "the builders are pure")
			assert.Equal(t, before, object)
		}
	})
}
