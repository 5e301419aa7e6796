//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

var restrictedNamespace = map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}

// restricted sets the context on the Ray containers alone, so the operator's own must inherit it.
func restricted(c *rayv1.RayCluster) {
	for _, container := range []*corev1.Container{fixture.HeadContainer(c), fixture.WorkerContainer(c)} {
		container.SecurityContext = &corev1.SecurityContext{
			RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}
	}
}

func autoscaled(version rayv1.AutoscalerVersion) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		fixture.Autoscaler(version)(c)
		group := fixture.Workers(c)
		group.Replicas, group.MaxReplicas = new(int32(0)), new(int32(2))
		c.Spec.AutoscalerOptions.IdleTimeoutSeconds = new(int32(10))
	}
}

// TestSmoke is the short test that CI runs.
func TestSmoke(t *testing.T) {
	l := newLab(t, restrictedNamespace)
	l.CreateCluster(headRunsNoTasks, restricted, fixture.TLS, fixture.Token, func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.Template.Labels = map[string]string{rayv1.LabelAppName: "mine"}
		fixture.Workers(c).RayStartParams = map[string]string{"resources": `{"it's": 2}`}
	})
	l.AwaitReady()
	l.requireTaskOnWorker()
	assert.Equal(t, []string{"2.0"}, l.python(`result(ray.cluster_resources()["it's"])`))
	waited, err := l.kubectl("", "logs", l.Pods(worker)[0].Name, "-c", "wait-gcs-ready")
	require.NoError(t, err)
	assert.Contains(t, waited, "Found the GCS at c-head-svc."+l.Namespace)

	l.share("job", rayv1.K8sJobMode, "python -c 'import ray; print(\"squared:\", ray.get(ray.remote(lambda: 7 * 7).remote()))'")
	l.requireEnd("job", succeeded)
	l.awaitSubmitterLog("job", "squared: 49")
	assert.Contains(t, l.result("job")["log"], "squared: 49")
}

func TestHealingAndSuspension(t *testing.T) {
	l := newLab(t, nil)
	l.CreateCluster(headRunsNoTasks, func(c *rayv1.RayCluster) {
		c.Spec.RayVersion = "" // takes the probes of older Ray
		fixture.Workers(c).Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	})
	l.AwaitReady()

	t.Log("a killed worker")
	old := l.Pods(worker)[0]
	_, _ = l.exec(old, "", "pkill", "-KILL", "raylet")
	l.AwaitPods(worker, 1, old)
	l.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "exit code 1")
	l.AwaitReady()
	l.requireTaskOnWorker()

	t.Log("a killed head")
	old = l.Pods(head)[0]
	l.Delete(&old)
	l.AwaitPods(head, 1, old)
	l.AwaitCondition(rayv1.ConditionHeadPodReady, metav1.ConditionFalse)
	l.AwaitCondition(rayv1.ConditionHeadPodReady, metav1.ConditionTrue)
	l.requireTaskOnWorker()

	t.Log("suspend and resume")
	l.Edit(fixture.Suspend(true))
	l.AwaitCondition(rayv1.ConditionSuspended, metav1.ConditionTrue)
	assert.Empty(t, l.Pods(all))
	l.Edit(fixture.Suspend(false))
	l.AwaitReady()
	l.requireTaskOnWorker()
}

// twoActors needs two workers at once, and passes a large object from the head to one, and from that to the other.
const twoActors = `
@ray.remote(num_cpus=1)
class Node:
    def name(self): return os.environ["RAY_CLOUD_INSTANCE_ID"]
    def double(self, data): return data * 2
    def size(self, data): return len(data)
a, b = Node.remote(), Node.remote()
assert ray.get(b.size.remote(a.double.remote(ray.put(bytes(5_000_000)))), timeout=200) == 10_000_000
result(*ray.get([a.name.remote(), b.name.remote()]))
`

func (l lab) scaleUpAndDown() {
	l.T.Helper()
	require.Empty(l.T, l.Pods(worker))
	ranOn := l.python(twoActors)
	assert.ElementsMatch(l.T, driver.Names(l.Pods(worker)), ranOn)
	l.AwaitPods(worker, 0)
	assert.Zero(l.T, *fixture.Workers(l.AwaitReady()).Replicas)
}

func TestAutoscaling(t *testing.T) {
	for _, version := range []rayv1.AutoscalerVersion{rayv1.AutoscalerV1, rayv1.AutoscalerV2} {
		t.Run(string(version), func(t *testing.T) {
			l := newLab(t, restrictedNamespace)
			l.CreateCluster(headRunsNoTasks, restricted, autoscaled(version))
			l.AwaitReady()
			assert.Equal(t, []string{string(version)}, l.python(
				"from ray.autoscaler.v2.utils import is_autoscaler_v2\nresult('v2' if is_autoscaler_v2(fetch_from_server=True) else 'v1')"))
			l.scaleUpAndDown()
		})
	}
}

func TestMultiHostReplicaIsReplacedWhole(t *testing.T) {
	l := newLab(t, nil)
	l.CreateCluster(headRunsNoTasks, fixture.Hosts(2))
	l.AwaitReady()
	old := l.Pods(worker)
	l.Delete(&old[0])
	hosts := l.AwaitPods(worker, 2, old...)
	assert.Equal(t, hosts[0].Labels[rayv1.LabelReplicaName], hosts[1].Labels[rayv1.LabelReplicaName])
	assert.NotEqual(t, old[0].Labels[rayv1.LabelReplicaName], hosts[0].Labels[rayv1.LabelReplicaName])
	assert.ElementsMatch(t, []string{"0", "1"}, []string{hosts[0].Labels[rayv1.LabelHostIndex], hosts[1].Labels[rayv1.LabelHostIndex]})
	l.AwaitReady()
	assert.ElementsMatch(t, driver.Names(hosts), l.python(twoActors))
}

func TestStatusNamesRealFaults(t *testing.T) {
	l := newLab(t, nil)
	group := func(name string, spoil func(*corev1.Container)) fixture.Edit {
		return func(c *rayv1.RayCluster) {
			spec := fixture.Group(name, 1)
			spoil(&spec.Template.Spec.Containers[0])
			c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, spec)
		}
	}
	l.CreateCluster(headRunsNoTasks, fixture.Replicas(0),
		group("image", func(c *corev1.Container) { c.Image = "127.0.0.1:1/absent" }),
		group("gpu", func(c *corev1.Container) { c.Resources.Limits["nvidia.com/gpu"] = resource.MustParse("1") }),
		group("crash", func(c *corev1.Container) { c.Command = []string{"exit 3"} }),
		group("memory", func(c *corev1.Container) {
			c.Command = []string{"exec tail /dev/zero"}
			c.Resources = corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("64Mi")}}
		}),
	)
	l.Eventually(func(t *assert.CollectT) {
		groups := l.Cluster().Status.WorkerGroups
		require.Len(t, groups, 5)
		assert.Contains(t, groups[1].Reason, "ImagePull")
		assert.Contains(t, groups[2].Message, "Insufficient nvidia.com/gpu")
		assert.Contains(t, groups[3].Message, "exit code 3")
		assert.Equal(t, "OOMKilled", groups[4].Reason)
	})
}
