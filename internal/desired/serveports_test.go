package desired

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

type serviceEdits = []fixture.ServiceEdit

// serviceBuilders gives the builders of a service, and of a new cluster of it.
func serviceBuilders(edits ...fixture.ServiceEdit) (ServiceBuilder, Builder) {
	s := ServiceBuilder{Service: fixture.Service(edits...), Config: config.Default()}
	return s, Builder{Cluster: s.NewCluster("s-a"), Config: s.Config}
}

func targetsOf(service *corev1.Service) string {
	var targets []string
	for _, port := range service.Spec.Ports {
		targets = append(targets, fmt.Sprintf("%s:%d>%s", port.Name, port.Port, port.TargetPort.String()))
	}
	return strings.Join(targets, " ")
}

func serveService(kind corev1.ServiceType, ports ...corev1.ServicePort) fixture.ServiceEdit {
	return func(s *rayv1.RayService) {
		s.Spec.ServeService = &corev1.Service{Spec: corev1.ServiceSpec{Type: kind, Ports: ports}}
	}
}

func TestServesHTTPPortHoldsEverywhere(t *testing.T) {
	inConfig := fixture.ServeOptions("http_options: {port: 9001}")
	onHead := fixture.OnCluster(fixture.HeadPort("serve", 9001))
	for name, test := range map[string]struct {
		edits   serviceEdits
		targets string
	}{
		"in the config":              {edits: serviceEdits{inConfig}, targets: "serve:9001>9001"},
		"on the head":                {edits: serviceEdits{onHead}, targets: "serve:9001>9001"},
		"in the config and the head": {edits: serviceEdits{inConfig, onHead}, targets: "serve:9001>9001"},
		"on a worker": {
			edits:   serviceEdits{fixture.OnCluster(fixture.WorkerPort("serve", 9001))},
			targets: "serve:9001>9001",
		},
		"against the templates": {
			edits:   serviceEdits{inConfig, fixture.OnCluster(fixture.HeadPort("serve", 8000), fixture.WorkerPort("serve", 8000))},
			targets: "serve:8000>9001",
		},
		"beside a head's short list": {
			edits:   serviceEdits{inConfig, fixture.OnCluster(fixture.HeadPort("gcs", 6379))},
			targets: "serve:9001>9001",
		},
		"behind the user's port": {
			edits:   serviceEdits{inConfig, serveService("", corev1.ServicePort{Name: "serve", Port: 80})},
			targets: "serve:80>9001",
		},
		"behind a name that workers lack": {
			edits: serviceEdits{
				onHead, serveService("", corev1.ServicePort{Name: "serve", Port: 80, TargetPort: intstr.FromString("serve")}),
			},
			targets: "serve:80>9001",
		},
	} {
		s, b := serviceBuilders(append(test.edits, fixture.OnCluster(fixture.DenyAll))...)
		b.Config.OwnNamespace = "operator"
		assert.Equal(t, test.targets, targetsOf(s.ServeService(b.Cluster)), name)
		assert.Regexp(t, `serve:\d+>9001`, targetsOf(b.HeadService()), name)
		assert.Contains(t, workerPod(b).Spec.Containers[0].ReadinessProbe.Exec.Command[2], "ok 9001 /-/healthz", name)
		assert.Contains(t, b.operatorRule(headOf(b))[0].Ports, portOf(corev1.ProtocolTCP, 9001), name)
	}
}

func TestPolicyRuleMayNameServesPort(t *testing.T) {
	_, b := serviceBuilders(fixture.ServeOptions("http_options: {port: 9001}"), fixture.OnCluster(fixture.DenyAll))
	rule := ingressRule{Ports: []port{{Port: new(intstr.FromString("serve"))}, {Port: new(intstr.FromString("other"))}, {}}}
	b.Cluster.Spec.NetworkPolicy.Head = &rayv1.NetworkPolicyRules{IngressRules: []ingressRule{rule}}

	ports := b.NetworkPolicy(headOf(b), nil).Spec.Ingress[1].Ports
	assert.Equal(t, "9001", ports[0].Port.String())
	assert.Equal(t, "other", ports[1].Port.String())
	assert.Equal(t, "serve", rule.Ports[0].Port.String(), "the spec is left alone")
}

func TestServesGRPCPort(t *testing.T) {
	grpc := fixture.ServeOptions("grpc_options: {grpc_servicer_functions: [a.b]}")
	http := corev1.ServicePort{Name: "serve", Port: 80}
	for name, test := range map[string]struct {
		edits   serviceEdits
		targets string
	}{
		"off":     {edits: serviceEdits{fixture.ServeOptions("grpc_options: {port: 9002}")}, targets: "serve:8000>8000"},
		"default": {edits: serviceEdits{grpc}, targets: "serve:8000>8000 serve-grpc:9000>9000"},
		"on a worker": {
			edits:   serviceEdits{grpc, fixture.OnCluster(fixture.WorkerPort("serve-grpc", 9002))},
			targets: "serve:8000>8000 serve-grpc:9002>9002",
		},
		"declared by another name": {
			edits:   serviceEdits{grpc, fixture.OnCluster(fixture.HeadPort("serve-rpc", 9000))},
			targets: "serve-rpc:9000>9000 serve:8000>8000",
		},
		"listed by another name": {
			edits:   serviceEdits{grpc, serveService(corev1.ServiceTypeLoadBalancer, http, corev1.ServicePort{Name: "grpc", Port: 9000})},
			targets: "serve:80>8000 grpc:9000>9000",
		},
		"left out of a list that faces outwards": {
			edits:   serviceEdits{grpc, serveService(corev1.ServiceTypeLoadBalancer, http)},
			targets: "serve:80>8000",
		},
	} {
		s, b := serviceBuilders(test.edits...)
		assert.Equal(t, test.targets, targetsOf(s.ServeService(b.Cluster)), name)
	}
}

func TestSidecarInFrontOfServeKeepsItsRequests(t *testing.T) {
	s, b := serviceBuilders(fixture.OnCluster(fixture.HeadPort("serve", 8443), func(c *rayv1.RayCluster) {
		pod := &c.Spec.HeadGroupSpec.Template.Spec
		pod.Containers = append(pod.Containers, corev1.Container{Name: "gate", Ports: []corev1.ContainerPort{{ContainerPort: 8443}}})
	}))
	assert.Equal(t, `{"http":8000}`, b.Cluster.Annotations[rayv1.AnnotationServePorts])
	assert.Equal(t, "serve:8443>8443", targetsOf(s.ServeService(b.Cluster)))
}

func TestClusterWithoutARecordKeepsItsServePorts(t *testing.T) {
	s, b := serviceBuilders(fixture.ServeOptions("http_options: {port: 9001}"), fixture.OnCluster(fixture.WorkerPort("serve", 9002)))
	delete(b.Cluster.Annotations, rayv1.AnnotationServePorts)
	assert.Equal(t, "serve:8000>8000", targetsOf(s.ServeService(b.Cluster)))
	assert.Contains(t, workerPod(b).Spec.Containers[0].ReadinessProbe.Exec.Command[2], "ok 9002 /-/healthz")

	serveService("", corev1.ServicePort{Name: "serve", Port: 80})(s.Service)
	assert.Equal(t, "serve:80>8000", targetsOf(s.ServeService(b.Cluster)))
}
