package desired

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestEmptyFieldsChangeTheStampButNotTheHash(t *testing.T) {
	stampWith := func(text string) map[string]string {
		b := builder(func(c *rayv1.RayCluster) { require.NoError(t, yaml.UnmarshalStrict([]byte(text), &c.Spec)) })
		return b.Stamp(rayspec.Head(&b.Cluster.Spec))
	}
	inPod := func(text string) string { return `headGroupSpec: {template: {spec: {` + text + `}}}` }
	inTerm := func(text string) string {
		return inPod(`affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{` + text + `}]}}`)
	}
	const autoscaler = "enableInTreeAutoscaling: true\n"

	for absent, empty := range map[string]string{
		inTerm(`topologyKey: a`): inTerm(`topologyKey: a, labelSelector: {}`),
		inTerm(`topologyKey: b`): inTerm(`topologyKey: b, namespaceSelector: {matchLabels: {}}`),

		inPod(`topologySpreadConstraints: [{maxSkew: 1}]`): inPod(`topologySpreadConstraints: [{maxSkew: 1, labelSelector: {}}]`),

		inPod(`volumes: [{projected: {sources: [{clusterTrustBundle: {path: a}}]}}]`): inPod(
			`volumes: [{projected: {sources: [{clusterTrustBundle: {path: a, labelSelector: {}}}]}}]`),

		autoscaler:                           autoscaler + `autoscalerOptions: {resources: {}}`,
		autoscaler + `autoscalerOptions: {}`: autoscaler + `autoscalerOptions: {securityContext: {}}`,

		`historyServerOptions: {collectorOptions: {image: a}}`: `historyServerOptions: {collectorOptions: {image: a, resources: {}}}`,
	} {
		before := stampWith(absent)
		after := stampWith(empty)
		assert.Equal(t, before[rayv1.AnnotationSpecHash], after[rayv1.AnnotationSpecHash], empty)
		assert.NotEmpty(t, before[rayv1.AnnotationEmptyFields], absent)
		assert.NotEqual(t, before[rayv1.AnnotationEmptyFields], after[rayv1.AnnotationEmptyFields], empty)
	}
	assert.NotContains(t, stampWith(inPod(`securityContext: {}`)), rayv1.AnnotationEmptyFields)
}

func TestEmptyHeadServiceIsAnEmptyField(t *testing.T) {
	spec := &fixture.Cluster().Spec
	assert.Empty(t, EmptyFields(spec))
	require.NoError(t, yaml.UnmarshalStrict([]byte(`headGroupSpec: {headService: {}}`), spec))
	assert.Equal(t, []string{".headGroupSpec.headService"}, EmptyFields(spec))
}
