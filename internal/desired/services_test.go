package desired

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func portsOf(service *corev1.Service) (ports string) {
	for _, port := range service.Spec.Ports {
		ports += fmt.Sprintf("%s=%d/%s ", port.Name, port.Port, port.Protocol)
	}
	return ports
}

func TestHeadService(t *testing.T) {
	const usual = "client=10001/TCP dashboard=8265/TCP gcs-server=6379/TCP metrics=8080/TCP serve=8000/TCP "
	declare := func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Ports = []corev1.ContainerPort{
			{Name: "gcs", ContainerPort: 6379},
			{ContainerPort: 53, Protocol: "UDP"},
		}
	}
	nodePort := func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.ServiceType = corev1.ServiceTypeNodePort }
	custom := func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.HeadService = &corev1.Service{Spec: corev1.ServiceSpec{
			Selector: texts{"a": "b"}, Ports: []corev1.ServicePort{{Name: "serve", Port: 80}},
		}}
	}
	for name, test := range map[string]struct {
		edits     []fixture.Edit
		clusterIP string
		ports     string
	}{
		"default":   {clusterIP: "None", ports: usual},
		"node port": {edits: []fixture.Edit{nodePort}, ports: usual},
		"declared ports keep the usual ones": {
			edits:     []fixture.Edit{declare},
			clusterIP: "None",
			ports:     "53-port=53/UDP client=10001/TCP dashboard=8265/TCP gcs=6379/TCP metrics=8080/TCP serve=8000/TCP ",
		},
		"but do not expose them": {
			edits: []fixture.Edit{declare, nodePort},
			ports: "53-port=53/UDP gcs=6379/TCP metrics=8080/TCP ",
		},
		"custom": {
			edits: []fixture.Edit{custom},
			ports: "serve=80/TCP client=10001/TCP dashboard=8265/TCP gcs-server=6379/TCP metrics=8080/TCP ",
		},
	} {
		service := builder(test.edits...).HeadService()
		assert.Equal(t, test.clusterIP, service.Spec.ClusterIP, name)
		assert.Equal(t, test.ports, portsOf(service), name)
		assert.Equal(t, texts{"ray.io/cluster": "c", "ray.io/node-type": "head"}, service.Spec.Selector, name)
	}
}

func TestOtherServices(t *testing.T) {
	assert.Nil(t, builder().ServeService())
	assert.Nil(t, builder().WorkerService())
	b := builder(fixture.Hosts(2), func(c *rayv1.RayCluster) {
		c.Annotations = texts{rayv1.AnnotationEnableServeService: "true"}
		fixture.HeadContainer(c).Ports = []corev1.ContainerPort{{Name: "gcs", ContainerPort: 6379}}
	})
	assert.Equal(t, "serve=8000/TCP ", portsOf(b.ServeService()))
	assert.Equal(t, "c-headless", b.WorkerService().Name)
	assert.True(t, b.WorkerService().Spec.PublishNotReadyAddresses)
}
