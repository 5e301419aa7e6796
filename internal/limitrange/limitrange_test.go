package limitrange

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestFitJob(t *testing.T) {
	const submitter = `{limits: {cpu: "1", memory: 1Gi}, requests: {cpu: 500m, memory: 200Mi}}`
	const own = `{limits: {cpu: "1", memory: 300Mi}}`
	for name, test := range map[string]struct{ limits, before, after string }{
		"no limits":      {limits: `[]`, before: submitter, after: submitter},
		"the user's own": {limits: `[{type: Container, min: {memory: 2Gi}}]`, before: own, after: own},
		"minimum and maximum": {
			limits: `[{type: Container, min: {memory: 512Mi}}, {type: Pod, max: {cpu: 250m}}]`,
			before: submitter,
			after:  `{limits: {cpu: 250m, memory: 1Gi}, requests: {cpu: 250m, memory: 512Mi}}`,
		},
		"ratio": {
			limits: `[{type: Container, maxLimitRequestRatio: {cpu: 1500m, memory: 2}}]`,
			before: submitter,
			after:  `{limits: {cpu: "1", memory: 1Gi}, requests: {cpu: 667m, memory: 512Mi}}`,
		},
	} {
		var limits []corev1.LimitRangeItem
		require.NoError(t, yaml.Unmarshal([]byte(test.limits), &limits))
		pod := &corev1.PodSpec{Containers: []corev1.Container{{}}}
		require.NoError(t, yaml.Unmarshal([]byte(test.before), &pod.Containers[0].Resources))

		FitJob(limits, pod)
		after, err := yaml.Marshal(pod.Containers[0].Resources)
		require.NoError(t, err)
		assert.YAMLEq(t, test.after, string(after), name)
	}
}
