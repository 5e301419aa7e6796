package operator

import (
	"os"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestOutdatedCRDIsNoticed(t *testing.T) {
	text, err := os.ReadFile("../../config/crd/ray.io_rayclusters.yaml")
	require.NoError(t, err)
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema *fieldSchema }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &crd))
	schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	kind := reflect.TypeFor[rayv1.RayCluster]()
	assert.Empty(t, lacking("RayCluster", kind, schema))
	delete(schema.Properties["spec"].Properties["workerGroupSpecs"].Items.Properties, "drainTimeoutSeconds")
	assert.Equal(t, []string{"RayCluster.spec.workerGroupSpecs[].drainTimeoutSeconds"}, lacking("RayCluster", kind, schema))
}
