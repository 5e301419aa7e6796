package desired

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func isFixed(service *corev1.Service) bool {
	return HasFixedAddress(&rayv1.RayClusterSpec{HeadGroupSpec: rayv1.HeadGroupSpec{HeadService: service}})
}

func TestOneServiceHoldsAFixedAddress(t *testing.T) {
	const balancer = corev1.ServiceTypeLoadBalancer
	for name, edit := range map[string]fixture.Edit{
		"node port":        fixture.DashboardNodePort(30265),
		"cluster IP":       fixture.HeadService(corev1.ServiceSpec{ClusterIP: "10.96.0.9"}),
		"cluster IPs":      fixture.HeadService(corev1.ServiceSpec{ClusterIPs: []string{"10.96.0.9"}}),
		"external IP":      fixture.HeadService(corev1.ServiceSpec{ExternalIPs: []string{"192.0.2.1"}}),
		"load-balancer IP": fixture.HeadService(corev1.ServiceSpec{Type: balancer, LoadBalancerIP: "192.0.2.1"}),
		"health check": fixture.HeadService(corev1.ServiceSpec{
			Type: balancer, ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal, HealthCheckNodePort: 30001,
		}),
		"annotation": func(c *rayv1.RayCluster) {
			c.Spec.HeadGroupSpec.ServiceType = balancer
			c.Spec.HeadServiceAnnotations = texts{"metallb.io/loadBalancerIPs": "192.0.2.1"}
		},
	} {
		s, b := serviceBuilders(fixture.OnCluster(edit))
		own := b.HeadService()
		assert.False(t, isFixed(own), name)
		assert.False(t, facesOutwards(&own.Spec), name)
		assert.Empty(t, own.Spec.ExternalTrafficPolicy, name)
		assert.True(t, isFixed(s.HeadService(b.Cluster)), name)

		// A cluster of KubeRay's or of an earlier release keeps what it holds, for as long as it exists.
		earlier := Builder{Cluster: s.Cluster("s-earlier"), Config: s.Config}
		assert.True(t, isFixed(earlier.HeadService()), name)
		assert.False(t, isFixed(s.HeadService(earlier.Cluster)), name)
		assert.False(t, isFixed(s.HeadService(b.Cluster, earlier.Cluster)), name)

		job := JobBuilder{Job: fixture.Job(rayv1.HTTPMode, "true", edit), Config: s.Config}
		assert.True(t, isFixed(Builder{Cluster: job.Cluster(), Config: s.Config}.HeadService()), name)
		assert.False(t, isFixed(job.Service(job.Cluster())), name)
	}
}

func TestHeadServiceWithoutAFixedAddressKeepsItsType(t *testing.T) {
	s, b := serviceBuilders(fixture.OnCluster(fixture.DashboardNodePort(0)))
	assert.Equal(t, corev1.ServiceTypeNodePort, b.HeadService().Spec.Type)
	assert.Equal(t, corev1.ServiceTypeNodePort, s.HeadService(b.Cluster).Spec.Type)
}
