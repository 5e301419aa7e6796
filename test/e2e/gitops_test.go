//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
	"github.com/heliostat/heliostat/test/gitops"
)

// clusterInGit leaves replicas to the autoscaler.
const clusterInGit = `
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: c, namespace: %[1]s}
spec:
  enableInTreeAutoscaling: true
  autoscalerOptions: {idleTimeoutSeconds: 10}
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        containers: [{name: ray, image: %[2]q, resources: {limits: {cpu: 2, memory: 4Gi}}}]
  workerGroupSpecs:
    - groupName: small
      maxReplicas: %[3]d
      rayStartParams: {}
      template:
        spec:
          containers: [{name: ray, image: %[2]q, resources: {limits: {cpu: 1, memory: 2Gi}}}]
`

func TestAutoscaledClusterInGit(t *testing.T) {
	l := newLab(t, nil)
	sync := func(maxReplicas int) (drifted bool) {
		manifest := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, clusterInGit, l.Namespace, fixture.Image, maxReplicas), manifest))
		drifted, err := gitops.Sync(t.Context(), admin, manifest)
		require.NoError(t, err)
		return drifted
	}
	sync(1)
	l.AwaitReady()

	t.Log("Ray scales up, and that is no drift")
	l.python(`
@ray.remote(num_cpus=1)
class Keeper:
    def ping(self): return "up"
result(ray.get(Keeper.options(name="keeper", namespace="n", lifetime="detached").remote().ping.remote(), timeout=200))`)
	workers := l.AwaitPods(worker, 1)
	assert.False(t, sync(1))

	t.Log("an edit of the group keeps its size")
	assert.True(t, sync(2))
	assert.EqualValues(t, 1, *fixture.Workers(l.Cluster()).Replicas)
	l.AwaitReady()
	assert.Equal(t, driver.Names(workers), driver.Names(l.Pods(worker)))

	t.Log("Ray scales down, and that is no drift either")
	l.python(`result(ray.kill(ray.get_actor("keeper", namespace="n")))`)
	l.AwaitPods(worker, 0)
	assert.False(t, sync(2))
	assert.Zero(t, *fixture.Workers(l.Cluster()).Replicas)
}
