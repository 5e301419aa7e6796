package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestServiceWithAFixedAddressUpgrades(t *testing.T) {
	// Kubernetes gives out the lowest node ports, and cluster IPs, only when they are asked for.
	balancer := corev1.ServiceSpec{
		Type:                  corev1.ServiceTypeLoadBalancer,
		LoadBalancerIP:        "192.0.2.1",
		ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal,
		HealthCheckNodePort:   30011,
		Ports:                 []corev1.ServicePort{{Name: "dashboard", Port: 8265, NodePort: 30012}},
	}
	w := startService(t, fixture.OnCluster(fixture.HeadService(balancer)))
	old := w.AwaitServing()

	// The API server can change a cluster IP only by making the Service anew, with the node ports that it holds.
	kubernetes := &corev1.Service{}
	assert.NoError(t, admin.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "kubernetes"}, kubernetes))
	balancer.ClusterIP = kubernetes.Spec.ClusterIP + "1"
	w.EditService(fixture.OnCluster(fixture.HeadService(balancer)))
	next := w.AwaitServing()
	assert.NotEqual(t, old, next)
	w.AwaitClusters(next)

	stable := w.service("s-head-svc").Spec
	assert.Equal(t, next, stable.Selector[rayv1.LabelCluster])
	assert.Equal(t, balancer.ClusterIP, stable.ClusterIP)
	assert.EqualValues(t, 30011, stable.HealthCheckNodePort)
	assert.EqualValues(t, 30012, stable.Ports[0].NodePort)
	w.quiet()
}

func TestWorkerOnItsNodesNetworkIsAdmitted(t *testing.T) {
	h := startReady(t, fixture.HostNetwork, fixture.WorkerPort("prometheus", 8080))
	assert.Equal(t, corev1.DNSClusterFirstWithHostNet, h.Pods(worker)[0].Spec.DNSPolicy)
}

func TestClusterJoinsAndLeavesAMesh(t *testing.T) {
	h := startReady(t, fixture.Hosts(2))
	h.Edit(func(c *rayv1.RayCluster) { c.Spec.ServiceMesh = &rayv1.ServiceMesh{WorkerPorts: new(int32(500))} })
	h.Eventually(func(t *assert.CollectT) {
		assert.Len(t, h.service("c-head-dns").Spec.Ports, 510)
		assert.Len(t, h.service("c-headless").Spec.Ports, 507)
	})

	h.Edit(func(c *rayv1.RayCluster) { c.Spec.ServiceMesh = nil })
	h.AwaitGone("c-head-dns", &corev1.Service{})
	h.Eventually(func(t *assert.CollectT) { assert.Empty(t, h.service("c-headless").Spec.Ports) })
}
