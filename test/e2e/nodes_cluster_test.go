//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

// passObject makes 20 MB on one worker and reads them on another. It gives the two workers' addresses.
const passObject = `
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
def live(): return [node for node in ray.nodes() if node["Alive"] and "CPU" in node["Resources"]]
while len(live()) != 2: time.sleep(0.5)
workers = live()
def on(node, f): return ray.remote(f).options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False))
made = on(workers[0], lambda: b"x" * 20_000_000).remote()
assert ray.get(on(workers[1], lambda data: len(data)).remote(made), timeout=120) == 20_000_000
result(*[node["NodeManagerAddress"] for node in workers])
`

func placed(headNode, workerNode string) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		preferNode(&c.Spec.HeadGroupSpec.Template, headNode)
		preferNode(&fixture.Workers(c).Template, workerNode)
	}
}

func (l lab) podOn(node string) corev1.Pod {
	pods := l.Pods(all)
	at := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })
	require.GreaterOrEqual(l.T, at, 0, "no pod is on %s", node)
	return pods[at]
}

// endpoints lists the pods that are in any Service of the namespace.
func (l lab) endpoints() []string {
	var list discoveryv1.EndpointSliceList
	require.NoError(l.T, admin.List(context.Background(), &list, client.InNamespace(l.Namespace)))
	var pods []string
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			pods = append(pods, endpoint.TargetRef.Name)
		}
	}
	return pods
}

// logOnNode reads a pod's logs from its node's disk, for a pod that the API server no longer has.
func logOnNode(pod corev1.Pod) string {
	labState := filepath.Dir(os.Getenv("KUBECONFIG"))
	files, _ := filepath.Glob(filepath.Join(labState, pod.Spec.NodeName, "pods", "*_"+string(pod.UID), "*", "*.log"))
	var log []byte
	for _, file := range files {
		text, _ := os.ReadFile(file)
		log = append(log, text...)
	}
	return string(log)
}

func TestNodesReplaceAKilledWorker(t *testing.T) {
	l := newLabOfNodes(t)
	l.CreateCluster(headRunsNoTasks, fixture.TLS, placed(firstNode, secondNode), func(c *rayv1.RayCluster) {
		other := *fixture.Workers(c).DeepCopy()
		other.GroupName = "other"
		preferNode(&other.Template, thirdNode)
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, other)
	})
	l.AwaitReady()
	survivor, victim := l.podOn(secondNode), l.podOn(thirdNode)
	names := fmt.Sprint(l.python(passObject))
	assert.Contains(t, names, survivor.Name+".")
	assert.Contains(t, names, victim.Name+".")

	l.kill(thirdNode)
	marked := l.awaitMarkedLost(thirdNode)
	l.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, reasons.NodeLost, thirdNode)
	l.AwaitPods(worker, 2, victim)
	cluster := l.AwaitReady()
	t.Logf("the group was whole %.0f s after Kubernetes marked the node", time.Since(marked).Seconds())

	assert.Equal(t, victim.Name, cluster.Status.LastWorkerDisruption.PodName)
	assert.Contains(t, driver.Names(l.Pods(worker)), survivor.Name)
	assert.NotContains(t, fmt.Sprint(l.python(passObject)), victim.Name)
}

func TestNodesKeepAReturningNodeOut(t *testing.T) {
	l := newLabOfNodes(t)
	l.CreateCluster(headRunsNoTasks, placed(secondNode, thirdNode))
	l.AwaitReady()
	oldHead, oldWorker := l.podOn(secondNode), l.podOn(thirdNode)

	// The worker's container is then restarted while its node is cut off.
	out, err := l.exec(oldWorker, "", "bash", "-c", "(sleep 20; pkill -KILL raylet) >/dev/null 2>&1 &")
	require.NoError(t, err, out)
	l.cutOff(secondNode)
	l.cutOff(thirdNode)
	l.AwaitPods(all, 2, oldHead, oldWorker)
	cluster := l.AwaitReady()
	assert.Equal(t, reasons.NodeLost, cluster.Status.Head.LastDisruption.Reason)
	assert.Equal(t, driver.Names(l.Pods(head)), l.endpoints())

	// Ray's part of the network returns first, as when a kubelet is slow to catch up.
	l.stall(secondNode)
	l.stall(thirdNode)
	l.Eventually(func(t *assert.CollectT) { assert.Contains(t, logOnNode(oldWorker), "Not joining") })
	l.heal(secondNode)
	l.heal(thirdNode)

	everJoined := l.python(`result(*[node["NodeManagerAddress"] for node in ray.nodes()])`)
	assert.NotContains(t, everJoined, oldWorker.Status.PodIP)
	assert.Equal(t, driver.Names(l.Pods(head)), l.endpoints())
	l.requireTaskOnWorker()
}

func TestNodesHoldAFaultTolerantHeadUntilItsNodeIsOff(t *testing.T) {
	l := newLabOfNodes(t)
	l.must("", "cordon", secondNode, thirdNode)
	address, _ := l.startRedis()
	l.must("", "uncordon", secondNode, thirdNode)
	l.CreateCluster(headRunsNoTasks, fixture.Redis(address), placed(secondNode, thirdNode), func(c *rayv1.RayCluster) {
		c.Spec.GcsFaultToleranceOptions.RedisPassword = &rayv1.RedisCredential{Value: redisPassword}
		c.Spec.NodeLossTimeoutSeconds = new(int32(0))
	})
	l.AwaitReady()
	oldHead := l.podOn(secondNode)

	l.kill(secondNode)
	l.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, reasons.NodeLost, "kubectl taint node "+secondNode)

	t.Log("a suspension ends, and the resumed cluster still waits")
	l.Edit(fixture.Suspend(true))
	l.AwaitCondition(rayv1.ConditionSuspended, metav1.ConditionTrue)
	l.Edit(fixture.Suspend(false))
	l.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, reasons.NodeLost, oldHead.Name)
	assert.Empty(t, l.Pods(head))

	l.must("", "taint", "node", secondNode, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
	l.AwaitReady()
	l.requireTaskOnWorker()
}

func TestNodesKeepTheHeadThatTheWorkersJoined(t *testing.T) {
	l := newLabOfNodes(t)
	l.CreateCluster(headRunsNoTasks, placed(secondNode, thirdNode))
	l.AwaitReady()
	pods := driver.Names(l.Pods(all))

	// Without its label, the second head is hidden from the operator until it runs.
	first := l.Pods(head)[0]
	second := &corev1.Pod{ObjectMeta: l.Meta("second-head"), Spec: first.Spec}
	second.Labels = maps.Clone(first.Labels)
	second.Annotations = first.Annotations
	second.OwnerReferences = first.OwnerReferences
	delete(second.Labels, rayv1.LabelCluster)
	l.Create(second)
	l.must("", "wait", "--for=condition=Ready", "--timeout=3m", "pod/second-head")
	l.must("", "label", "pod/second-head", rayv1.LabelCluster+"="+l.Name)

	l.must("", "wait", "--for=delete", "--timeout=1m", "pod/second-head")
	assert.Equal(t, pods, driver.Names(l.Pods(all)))
	l.requireTaskOnWorker()
}
