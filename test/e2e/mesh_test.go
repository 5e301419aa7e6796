//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

// meshInjector puts a container first in every pod of a namespace, as a mesh does with its proxy. That container
// listens on a port that no Service lists.
const meshInjector = `---
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy, metadata: {name: NAMESPACE}, spec: {
  reinvocationPolicy: Never,
  matchConstraints: {
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}],
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}},
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/spec/containers/0",
    value: Object.spec.containers{name: "mesh-proxy", image: "IMAGE", command: ["python", "-m", "http.server", "15020"]}}]'}}]}}
---
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: {name: NAMESPACE},
  spec: {policyName: NAMESPACE}}`

func (l lab) injectMeshProxies() {
	policy := strings.NewReplacer("NAMESPACE", l.Namespace, "IMAGE", fixture.Image).Replace(meshInjector)
	l.apply(policy)
	l.T.Cleanup(func() { l.must(policy, "delete", "-f", "-") })
	l.Eventually(func(t *assert.CollectT) {
		out, _ := l.kubectl("", "run", "trial", "--image=none", "--dry-run=server", "-o", "jsonpath={.spec.containers[0].name}")
		assert.Equal(t, "mesh-proxy", out)
	})
}

// admitOnly closes the pods of a node type but for a headless Service's ports, as a mesh in its strict mode does.
func (l lab) admitOnly(nodeType string, service *corev1.Service) {
	var rule networkingv1.NetworkPolicyIngressRule
	for _, port := range service.Spec.Ports {
		rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Port: &port.TargetPort})
	}
	l.Create(&networkingv1.NetworkPolicy{ObjectMeta: l.Meta(nodeType), Spec: networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{rayv1.LabelNodeType: nodeType}},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{rule},
	}})
}

func TestMeshThatPassesOnlyListedPorts(t *testing.T) {
	l := newLab(t, nil)
	l.startAddon("netpol")
	l.injectMeshProxies()
	// The policies come first, so that Ray opens no connection without them.
	planned := desired.Builder{Cluster: fixture.Cluster(fixture.Mesh), Config: config.Default()}
	l.admitOnly(head, planned.MeshHeadService())
	l.admitOnly(worker, planned.WorkerService())

	l.createService(fixture.OnCluster(fixture.Mesh))
	cluster := l.AwaitServing()
	l.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.NumServeEndpoints == 2 })
	for name, want := range map[string]*corev1.Service{"-head-dns": planned.MeshHeadService(), "-headless": planned.WorkerService()} {
		service := &corev1.Service{}
		require.NoError(t, l.Get(cluster+name, service))
		assert.Equal(t, want.Spec.Ports, service.Spec.Ports)
	}

	headPod := l.Pods(head)[0]
	workerPod := l.Pods(worker)[0]
	assert.Equal(t, "mesh-proxy", workerPod.Spec.Containers[0].Name)
	assert.Empty(t, workerPod.Spec.InitContainers)
	inHead := func(stdin string, command ...string) (string, error) {
		return l.kubectl(stdin, append([]string{"exec", "-i", headPod.Name, "-c", "ray-head", "--"}, command...)...)
	}
	l.awaitAnswer(workerPod.Status.PodIP, "15020", "/", "Directory listing") // the node may reach every port
	_, err := inHead("", "curl", "--silent", "--max-time", "3", "http://"+workerPod.Status.PodIP+":15020/")
	assert.Error(t, err, "a port that is not listed is closed")

	t.Log("the head's proxy reaches the replicas, which are on the worker")
	l.awaitAnswer(headPod.Status.PodIP, "8000", "/", "a1")

	t.Log("a task with a runtime environment moves a large object both ways, and the dashboard reads the worker's logs")
	out, err := inHead(`import ray, ray.util.state
ray.init()
echo = ray.remote(num_cpus=0.1, runtime_env={"env_vars": {"A": "b"}})(lambda data: (data, ray.get_runtime_context().get_node_id()))
data, node = ray.get(echo.remote(ray.put(bytes(2_000_000))), timeout=120)
print("moved", len(data), "raylet" in ray.util.state.list_logs(node_id=node))`, "python", "-")
	require.NoError(t, err, out)
	assert.Contains(t, out, "moved 2000000 True")

	l.requireJobOnCluster()
}
