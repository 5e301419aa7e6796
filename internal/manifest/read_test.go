package manifest

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func example(t *testing.T) string {
	text, err := os.ReadFile("../../examples/resilient.yaml")
	require.NoError(t, err)
	return string(text)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	plain := example(t)
	asJSON, err := yaml.YAMLToJSON([]byte(plain))
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	want, err := Read(strings.NewReader(plain))
	require.NoError(t, err)
	assert.EqualValues(t, 1, want[0].Object.(*rayv1.RayCluster).Spec.WorkerGroupSpecs[0].NumOfHosts, "the CRD's defaults apply")

	for name, text := range map[string]string{
		"several documents": "---\n# nothing\n---\n{apiVersion: v1, kind: ConfigMap}\n---\n" + plain + "---\n",
		"Windows":           "\ufeff" + strings.ReplaceAll("---\n"+plain, "\n", "\r\n"),
		"old Mac":           strings.ReplaceAll("kind: Secret\n---\n"+plain, "\n", "\r"),
		"UTF-16":            wide,
		"JSON":              "\ufeff" + string(asJSON),
		"a List":            `{"apiVersion": "v1", "kind": "List", "items": [` + string(asJSON) + "]}",
		"with status":       plain + "status: {whatever: 1}\n",
	} {
		documents, err := Read(strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Equal(t, want[0].Object, documents[len(documents)-1].Object, name)
	}
}

func TestFaultsHaveAPathAndACure(t *testing.T) {
	for want, edit := range map[string][2]string{
		`spec.workerGroupSpecs[0].replica: "replica" is unknown: did you mean "replicas"?`:                                      {"replicas:", "replica:"},
		`spec.headGroupSpec.template.spec.containers[0].Image: "Image" is unknown: did you mean "image"?`:                       {"image:", "Image:"},
		`spec.headgroupspec: "headgroupspec" is unknown: did you mean "headGroupSpec"?`:                                         {"headGroupSpec:", "headgroupspec:"},
		`kind: "RayClutser" is unknown: did you mean "RayCluster"?`:                                                             {"RayCluster", "RayClutser"},
		"spec.rayVersion: must be text: put it in quotes":                                                                       {"2.54.0", "2.54"},
		"spec.upgradeStrategy.type: must be one of [Recreate None RollingUpdate]":                                               {"RollingUpdate", "Rolling"},
		"spec.headGroupSpec.template.spec.containers[0].resources.limits.memory: is no quantity: write it as in 2, 500m or 4Gi": {"4Gi", "4GB"},
	} {
		documents, err := Read(strings.NewReader(strings.Replace(example(t), edit[0], edit[1], 1)))
		require.NoError(t, err)
		assert.Equal(t, want, documents[0].Faults.String())
	}
}
