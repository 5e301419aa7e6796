//go:build e2e

package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func (l lab) fqdn(name string) string {
	return name + "." + l.Namespace + ".svc." + cmp.Or(os.Getenv("LAB_DOMAIN"), "cluster.local")
}

// nodeAddresses moves a large object through every node, and gives the address that each goes by, by group.
func (l lab) nodeAddresses() map[string]string {
	addresses := map[string]string{}
	for _, pair := range l.python(`
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as On
@ray.remote(num_cpus=0, num_returns=2)
def visit(data): return data, os.environ["RAY_NODE_TYPE_NAME"]
data, found = ray.put(bytes(2_000_000)), []
for node in ray.nodes():
    assert node["Alive"], node
    data, group = visit.options(scheduling_strategy=On(node["NodeID"], soft=False)).remote(data)
    found.append(ray.get(group, timeout=60) + "=" + node["NodeManagerAddress"])
result(*found)`) {
		group, address, _ := strings.Cut(pair, "=")
		addresses[group] = address
	}
	return addresses
}

func (l lab) podsByGroup() map[string]corev1.Pod {
	pods := map[string]corev1.Pod{}
	for _, pod := range l.Pods(all) {
		pods[pod.Labels[rayv1.LabelGroup]] = pod
		assert.Zero(l.T, pod.Status.ContainerStatuses[0].RestartCount, pod.Name)
	}
	return pods
}

func addGroup(name string, shape func(*rayv1.WorkerGroupSpec)) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		group := fixture.Group(name, 1)
		shape(&group)
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, group)
	}
}

func TestDNSOnly(t *testing.T) {
	l := newLab(t, nil)
	l.CreateCluster(headRunsNoTasks, fixture.PodFQDN(""))
	l.AwaitReady()
	pod := l.Pods(worker)[0]
	assert.Equal(t, pod.Status.PodIP, l.nodeAddresses()["small"])
	assert.Equal(t, []string{pod.Status.PodIP}, l.python(`result(socket.gethostbyname("`+l.fqdn(pod.Name+".c-headless")+`"))`))
}

func TestNamesWithoutTLS(t *testing.T) {
	l := newLab(t, nil)
	l.CreateCluster(headRunsNoTasks, fixture.PodFQDN(rayv1.PodFQDNRegister))
	l.AwaitReady()
	listed, err := l.exec(l.Pods(head)[0], "", "ray", "list", "nodes", "--format=json")
	require.NoError(t, err, listed)
	assert.Contains(t, listed, `"node_ip": "`+l.fqdn("c-head-svc"))
	assert.Contains(t, listed, `"node_ip": "`+l.fqdn(l.Pods(worker)[0].Name+".c-headless"))
}

// TestLateDNSRecords pauses the lab's controller manager, which publishes the records.
func TestLateDNSRecords(t *testing.T) {
	l := newLab(t, nil)
	l.Eventually(func(t *assert.CollectT) { assert.NoError(t, l.Get("kube-root-ca.crt", &corev1.ConfigMap{})) })
	signal := func(name string) {
		assert.NoError(t, exec.Command("pkill", name, "-f", "^kube-controller-manager --kubeconfig="+os.Getenv("KUBECONFIG")).Run())
	}
	defer signal("-CONT")
	startLate := func(nodeType string, start func()) {
		signal("-STOP")
		start()
		pod := l.AwaitPods(nodeType, 1)[0]
		log := func() string {
			out, _ := l.kubectl("", "logs", pod.Name, "-c", pod.Spec.Containers[0].Name)
			return out
		}
		l.Eventually(func(t *assert.CollectT) { assert.Contains(t, log(), "not published yet") })
		time.Sleep(8 * time.Second)
		signal("-CONT")
		l.AwaitReady()
		assert.NotContains(t, log(), "Errno", "a look-up failed, and DNS will remember that")
	}
	startLate(head, func() { l.CreateCluster(headRunsNoTasks, fixture.TLS, fixture.Replicas(0)) })
	startLate(worker, func() { l.Edit(fixture.Replicas(1)) })
	assert.Len(t, l.nodeAddresses(), len(l.podsByGroup()))
}

func TestNamesUnderTLS(t *testing.T) {
	l := newLab(t, nil)
	policy := strings.ReplaceAll(`{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy, metadata: {name: NS}, spec: {
  reinvocationPolicy: Never,
  matchConstraints: {
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}],
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}, objectSelector: {matchLabels: {ray.io/group: tpu}}},
  mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{spec: Object.spec{hostname: "host-0", subdomain: "slice"}}'}}]}}
---
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: {name: NS}, spec: {policyName: NS}}`, "NS", l.Namespace)
	l.apply("---\n" + policy)
	defer l.must("---\n"+policy, "delete", "-f", "-")
	l.Eventually(func(t *assert.CollectT) {
		out, _ := l.kubectl("", "run", "trial", "--image=none", "--labels=ray.io/group=tpu", "--dry-run=server", "-o", "jsonpath={.spec.subdomain}")
		assert.Equal(t, "slice", out)
	})
	l.Create(&corev1.Service{ObjectMeta: l.Meta("lists-nobody"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}})

	name := strings.Repeat("long", 13) + "c"
	subdomain := func(name string) func(*rayv1.WorkerGroupSpec) {
		return func(g *rayv1.WorkerGroupSpec) { g.Template.Spec.Subdomain = name }
	}
	l.CreateCluster(fixture.Named(name), headRunsNoTasks, fixture.TLS, func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.ServiceType, fixture.Workers(c).GroupName = corev1.ServiceTypeLoadBalancer, "GPU_v1.2"
	}, addGroup("tpu", subdomain("")), addGroup("own", subdomain("mine")), addGroup("unlisted", subdomain("lists-nobody")))
	l.AwaitReady()
	pods := l.podsByGroup()
	assert.Equal(t, map[string]string{
		"headgroup": l.fqdn(name + "-head-dns"),
		"GPU_v1.2":  l.fqdn(pods["GPU_v1.2"].Name + "." + name + "-headless"),
		"tpu":       l.fqdn("host-0.slice"),
		"own":       l.fqdn(pods["own"].Name + ".mine"),
		"unlisted":  l.fqdn(strings.ReplaceAll(pods["unlisted"].Status.PodIP, ".", "-") + "." + name + "-headless"),
	}, l.nodeAddresses())
}

func TestPodsThatGoByIPBesideNamedOnes(t *testing.T) {
	l := newLab(t, nil)
	l.CreateCluster(headRunsNoTasks, fixture.TLS, func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.HeadService = &corev1.Service{} // takes a cluster IP
		fixture.Workers(c).GroupName = "GPU_v1.2"
	},
		addGroup("own-command", func(g *rayv1.WorkerGroupSpec) {
			g.Template.Spec.Containers[0].Command = []string{"bash", "-c", "ray start --block --num-cpus=1 --address=$FQ_RAY_IP:6379"}
		}),
		addGroup("own-address", func(g *rayv1.WorkerGroupSpec) {
			g.RayStartParams = map[string]string{"node-ip-address": "$MY_IP"}
			g.Template.Spec.Containers[0].Env = []corev1.EnvVar{
				{Name: "MY_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}},
			}
		}),
		addGroup("host-network", func(g *rayv1.WorkerGroupSpec) {
			g.Template.Spec.HostNetwork, g.Template.Spec.DNSPolicy = true, corev1.DNSClusterFirstWithHostNet
			// The lab's node has several addresses, and the certificate has the one that Kubernetes reports.
			g.RayStartParams = map[string]string{"node-ip-address": "10.200.0.1"}
		}),
	)
	l.AwaitReady()
	addresses, pods := l.nodeAddresses(), l.podsByGroup()
	assert.Equal(t, l.fqdn(pods["GPU_v1.2"].Name+".c-headless"), addresses["GPU_v1.2"])
	for _, group := range []string{"own-command", "own-address", "host-network"} {
		assert.Equal(t, pods[group].Status.PodIP, addresses[group], group)
	}
}
