package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// In each case the user's containers have the same resources, which the limits admit, and ours by default would not.
func TestAddedContainersAreAdmittedWhereTheUsersAre(t *testing.T) {
	for name, test := range map[string]struct{ limits, resources string }{
		"minimum": {
			limits:    `[{type: Container, min: {cpu: 1500m, memory: 2Gi}}]`,
			resources: `{limits: {cpu: 2, memory: 2Gi}}`,
		},
		"maximum": {
			limits:    `[{type: Container, max: {cpu: 150m, memory: 200Mi}}]`,
			resources: `{limits: {cpu: 100m, memory: 128Mi}}`,
		},
		"ratio, and a minimum for pods": {
			limits:    `[{type: Container, maxLimitRequestRatio: {cpu: 1500m, memory: 1100m}}, {type: Pod, min: {memory: 1500Mi}}]`,
			resources: `{limits: {cpu: 1, memory: 2Gi}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			limits := &corev1.LimitRange{ObjectMeta: h.Meta("limits")}
			require.NoError(t, yaml.Unmarshal([]byte(test.limits), &limits.Spec.Limits))
			h.Create(limits)

			sized := func(c *rayv1.RayCluster) {
				for _, group := range rayspec.Groups(&c.Spec) {
					group.RayContainer().Resources = corev1.ResourceRequirements{}
					require.NoError(t, yaml.Unmarshal([]byte(test.resources), &group.RayContainer().Resources))
				}
			}
			history := fixture.History("STORAGE_BACKEND=AzureBlob", "AZURE_STORAGE_ACCOUNT_URL=a")
			h.CreateCluster(sized, history, fixture.TLS, fixture.Autoscaler(rayv1.AutoscalerV1), fixture.Redis("redis"))
			h.AwaitPods(all, 2)

			h.Delete(h.Cluster())
			cleanup := &batchv1.Job{}
			h.awaitExists("c-redis-cleanup", cleanup)
			pod := &corev1.Pod{ObjectMeta: h.Meta("trial"), Spec: cleanup.Spec.Template.Spec}
			assert.NoError(t, admin.Create(t.Context(), pod, client.DryRunAll))
		})
	}
}
