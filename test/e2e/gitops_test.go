//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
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
  autoscalerOptions: {version: %[2]s, idleTimeoutSeconds: 10}
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        containers: [{name: ray, image: %[3]q, resources: {limits: {cpu: 2, memory: 4Gi}}}]
  workerGroupSpecs:
    - groupName: small
      %[4]s
      template:
        spec:
          containers: [{name: ray, image: %[3]q, resources: {limits: {cpu: 1, memory: 2Gi}}}]
`

// gitOpsClient has the rights of an ordinary user, in this namespace alone.
func (l lab) gitOpsClient() client.Client {
	l.must("", "apply", "-f", "../../config/user-role.yaml")
	l.must("", "create", "rolebinding", "gitops", "--role=ray-user", "--user=gitops")

	connection, err := config.GetConfigWithContext("lab")
	require.NoError(l.T, err)
	connection.Impersonate.UserName = "gitops"
	user, err := driver.NewClient(connection)
	require.NoError(l.T, err)
	return user
}

func (l lab) assertGitOpsToolsAreContent() {
	l.AwaitReady()
	cluster := &unstructured.Unstructured{}
	cluster.SetGroupVersionKind(rayv1.GroupVersion.WithKind(rayv1.KindRayCluster))
	require.NoError(l.T, l.Get(l.Name, cluster))

	verdicts, err := gitops.Judge(cluster)
	require.NoError(l.T, err)
	assert.Equal(l.T, gitops.Verdicts{Kstatus: "Current", Flux: "Current", Argo: "Healthy"}, verdicts)
}

func TestAutoscaledClusterInGit(t *testing.T) {
	for _, version := range []rayv1.AutoscalerVersion{rayv1.AutoscalerV1, rayv1.AutoscalerV2} {
		t.Run(string(version), func(t *testing.T) { scaleClusterInGit(t, version) })
	}
}

func scaleClusterInGit(t *testing.T, version rayv1.AutoscalerVersion) {
	l := newLab(t, nil)
	user := l.gitOpsClient()
	sync := func(bound string) (drifted bool) {
		manifest := &unstructured.Unstructured{}
		text := fmt.Appendf(nil, clusterInGit, l.Namespace, version, fixture.Image, bound)
		require.NoError(t, yaml.Unmarshal(text, manifest))
		drifted, err := gitops.Sync(t.Context(), user, manifest)
		require.NoError(t, err)
		return drifted
	}
	sync("maxReplicas: 1")
	l.AwaitReady()

	t.Log("Ray scales up, and that is no drift")
	l.python(`
@ray.remote(num_cpus=1)
class Keeper:
    def ping(self): return "up"
result(ray.get(Keeper.options(name="keeper", namespace="n", lifetime="detached").remote().ping.remote(), timeout=200))`)
	workers := l.AwaitPods(worker, 1)
	assert.False(t, sync("maxReplicas: 1"))

	t.Log("an edit of the group keeps its size")
	assert.True(t, sync("maxReplicas: 2"))
	assert.EqualValues(t, 1, *fixture.Workers(l.Cluster()).Replicas)
	l.assertGitOpsToolsAreContent()
	assert.Equal(t, driver.Names(workers), driver.Names(l.Pods(worker)))

	t.Log("Ray scales down, and that is no drift either")
	l.python(`result(ray.kill(ray.get_actor("keeper", namespace="n")))`)
	l.AwaitPods(worker, 0)
	assert.False(t, sync("maxReplicas: 2"))
	assert.Zero(t, *fixture.Workers(l.Cluster()).Replicas)

	t.Log("Git sets the smallest size")
	assert.True(t, sync("minReplicas: 1"))
	l.AwaitPods(worker, 1)
	l.assertGitOpsToolsAreContent()
	assert.False(t, sync("minReplicas: 1"))
}
