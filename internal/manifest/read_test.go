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
	for _, test := range []struct{ right, wrong, fault string }{
		{
			right: "replicas:",
			wrong: "replica:",
			fault: `spec.workerGroupSpecs[0].replica: "replica" is unknown: did you mean "replicas"?`,
		},
		{
			right: "image:",
			wrong: "Image:",
			fault: `spec.headGroupSpec.template.spec.containers[0].Image: "Image" is unknown: did you mean "image"?`,
		},
		{
			right: "headGroupSpec:",
			wrong: "headgroupspec:",
			fault: `spec.headgroupspec: "headgroupspec" is unknown: did you mean "headGroupSpec"?`,
		},
		{
			right: "RayCluster",
			wrong: "RayClutser",
			fault: `kind: "RayClutser" is unknown: did you mean "RayCluster"?`,
		},
		{
			right: "2.54.0",
			wrong: "2.54",
			fault: "spec.rayVersion: must be text: put it in quotes",
		},
		{
			right: "RollingUpdate",
			wrong: "Rolling",
			fault: "spec.upgradeStrategy.type: must be one of [Recreate None RollingUpdate]",
		},
		{
			right: "4Gi",
			wrong: "4GB",
			fault: "spec.headGroupSpec.template.spec.containers[0].resources.limits.memory: is not a valid quantity: write it as in 2, 500m or 4Gi",
		},
	} {
		documents, err := Read(strings.NewReader(strings.Replace(example(t), test.right, test.wrong, 1)))
		require.NoError(t, err)
		assert.Equal(t, test.fault, documents[0].Faults.String())
	}
}
