package desired

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func tlsSecret(pod *corev1.Pod) string {
	for _, volume := range pod.Spec.Volumes {
		if volume.Name == "ray-tls" {
			return volume.Secret.SecretName
		}
	}
	return ""
}

func TestTLSByName(t *testing.T) {
	b := builder(fixture.TLS, fixture.Token, fixture.Autoscaler(""))
	head, worker := headPod(b), workerPod(b)
	const headName = "c-head-svc.ns.svc.cluster.local"
	assert.Contains(t, head.Spec.Containers[0].Args[0], "--node-ip-address="+headName+" ")
	const workerName = "c-small-worker-abcde.c-headless.ns.svc.cluster.local"
	assert.Contains(t, worker.Spec.Containers[0].Args[0], "--node-ip-address=${node_name:-"+workerName+"} ")
	assert.Equal(t, headName+":6379", envOf(head.Spec.Containers[0])["RAY_ADDRESS"])
	assert.Equal(t, []string{"ray-head-secret-c", "ray-worker-secret-c"}, []string{tlsSecret(head), tlsSecret(worker)})
	assert.Empty(t, head.Spec.InitContainers)
	require.Len(t, worker.Spec.InitContainers, 1)

	rayClients := []corev1.Container{
		head.Spec.Containers[0], head.Spec.Containers[1], worker.Spec.Containers[0], worker.Spec.InitContainers[0],
	}
	certificate := corev1.VolumeMount{Name: "ray-tls", MountPath: "/etc/ray/tls", ReadOnly: true}
	for _, container := range rayClients {
		assert.Subset(t, envOf(container), texts{
			"RAY_USE_TLS":     "1",
			"RAY_TLS_CA_CERT": "/etc/ray/tls/ca.crt",
			"RAY_AUTH_MODE":   "token",
			"RAY_AUTH_TOKEN":  "c/auth_token",
		}, container.Name)
		assert.Contains(t, container.VolumeMounts, certificate)
		_, dialsLoopback := envOf(container)["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]
		assert.Equal(t, container.Name == "autoscaler", dialsLoopback, container.Name)
	}
	assert.Equal(t, []string{"*.c-headless.ns.svc.cluster.local", "localhost"}, b.WorkerLeaf(nil).Names.DNS)
	assert.Equal(t, []string{"127.0.0.1"}, b.HeadLeaf().Names.IPs)
}

func TestTLSByIP(t *testing.T) {
	for name, edit := range map[string]fixture.Edit{
		"autoscaler v1":    fixture.Autoscaler(rayv1.AutoscalerV1),
		"v1 by Ray's age":  func(c *rayv1.RayCluster) { fixture.Autoscaler("")(c); fixture.Ray("2.47.0")(c) },
		"DNSOnly":          fixture.PodFQDN(""),
		"host network":     func(c *rayv1.RayCluster) { fixture.Workers(c).Template.Spec.HostNetwork = true },
		"own ray start":    func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Args = []string{"ray start"} },
		"own node address": workerParam("node-ip-address", "$IP"),
	} {
		pod := workerPod(builder(fixture.TLS, edit))
		assert.Equal(t, "ray-tls-"+pod.Name, tlsSecret(pod), name)
		assert.Equal(t, "wait-for-tls-ip-san", pod.Spec.InitContainers[0].Name, name)
		assert.NotContains(t, envOf(pod.Spec.Containers[0])["KUBERAY_GEN_RAY_START_CMD"], "c-headless", name)
	}
}

func TestOnlyTheClustersOwnCASignsANameFromTheSpec(t *testing.T) {
	own := workerParam("node-ip-address", "bank.example.com")
	names := func(b Builder) []string {
		return b.PodLeaf(workerPod(b), rayspec.Workers(&b.Cluster.Spec)[0]).Names.DNS
	}
	assert.Contains(t, names(builder(fixture.TLS, own)), "bank.example.com")
	assert.NotContains(t, names(builder(fixture.CertManager("shared"), own)), "bank.example.com")
}

func TestOwnTLSIsLeftAsItIs(t *testing.T) {
	own := func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Env = []corev1.EnvVar{env("RAY_USE_TLS", "1")} }
	b := builder(own)
	b.Config.RequireTLS = true
	assert.Zero(t, b.WantedPosture(b.HeadService(), false))
	assert.NotContains(t, envOf(headPod(b).Spec.Containers[0]), "RAY_TLS_CA_CERT")
}

func TestHostNamesAreDNSLabels(t *testing.T) {
	for _, cluster := range []string{"c", strings.Repeat("a", 53)} {
		b := builder(fixture.Named(cluster), fixture.PodFQDN(rayv1.PodFQDNRegister), func(c *rayv1.RayCluster) {
			fixture.Workers(c).GroupName = "GPU_v1.2"
			c.Spec.HeadGroupSpec.ServiceType = corev1.ServiceTypeNodePort
		})
		pod := workerPod(b)
		assert.Equal(t, pod.Name, pod.Spec.Hostname)
		for _, label := range []string{pod.Spec.Hostname, pod.Spec.Subdomain, b.HeadNamingService().Name} {
			assert.Empty(t, validation.IsDNS1123Label(label))
		}
	}
}

func TestKubernetesTokens(t *testing.T) {
	pod := headPod(builder(func(c *rayv1.RayCluster) { c.Spec.AuthOptions = &rayv1.AuthOptions{EnableK8sTokenAuth: new(true)} }))
	assert.Equal(t, "true", envOf(pod.Spec.Containers[0])["RAY_ENABLE_K8S_TOKEN_AUTH"])
	assert.NotContains(t, envOf(pod.Spec.Containers[0]), "RAY_AUTH_TOKEN")
	assert.Equal(t, "token", pod.Spec.Volumes[1].Projected.Sources[0].ServiceAccountToken.Path)
}

func TestNetworkPolicy(t *testing.T) {
	ownDNS := networkingv1.NetworkPolicyEgressRule{Ports: []port{{Port: new(intstr.FromInt32(53))}}}
	b := builder(fixture.DenyAll, fixture.Autoscaler(""), func(c *rayv1.RayCluster) {
		c.Labels = texts{"ray.io/job-submission-mode": "K8sJobMode"}
		c.OwnerReferences = []metav1.OwnerReference{{Kind: "RayJob", Name: "job", Controller: new(true)}}
		c.Spec.NetworkPolicy.Worker = &rayv1.NetworkPolicyRules{IngressRules: []networkingv1.NetworkPolicyIngressRule{{}}}
		c.Spec.NetworkPolicy.WorkerGroups = []rayv1.WorkerGroupNetworkPolicyRules{
			{GroupName: "small", NetworkPolicyRules: rayv1.NetworkPolicyRules{EgressRules: []egressRule{ownDNS}}},
		}
	})
	b.Config.Nameservers = []netip.Addr{netip.MustParseAddr("127.0.0.10")}
	groups := rayspec.Groups(&b.Cluster.Spec)
	servers := []netip.AddrPort{netip.MustParseAddrPort("127.0.0.2:6443")}

	head := b.NetworkPolicy(groups[0], servers).Spec
	require.Len(t, head.Egress, 3)
	assert.Equal(t, texts{"ray.io/cluster": "c"}, head.Ingress[0].From[0].PodSelector.MatchLabels)
	assert.Equal(t, "job", head.Ingress[1].From[0].PodSelector.MatchLabels[rayv1.LabelOriginName])
	assert.Equal(t, "127.0.0.10/32", head.Egress[1].To[2].IPBlock.CIDR)
	assert.Equal(t, "127.0.0.2/32", head.Egress[2].To[0].IPBlock.CIDR)

	workers := b.NetworkPolicy(groups[1], servers)
	assert.Equal(t, "c-workers-small", workers.Name)
	assert.Len(t, workers.Spec.Ingress, 1, "the group's entry takes the place of worker")
	assert.Len(t, workers.Spec.Egress, 2, "the user's DNS rule takes the place of ours, and workers need no API server")
}
