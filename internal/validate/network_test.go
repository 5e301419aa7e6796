package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

const containerPorts = ".template.spec.containers[0].ports"

func together(edits ...fixture.Edit) fixture.Edit {
	return func(c *cluster) {
		for _, edit := range edits {
			edit(c)
		}
	}
}

func TestPorts(t *testing.T) {
	const metricsFlag = head + ".rayStartParams[metrics-export-port]"
	checkResults(t, map[string]checkCase{
		"metrics declared alone": warnings(fixture.HeadPort("metrics", 9090)),
		"metrics against a flag": warnings(
			together(fixture.HeadPort("metrics", 8080), fixture.HeadFlag("metrics-export-port", "9090")), head+containerPorts),
		"metrics that only the shell knows": warnings(fixture.HeadFlag("metrics-export-port", "$PORT"), metricsFlag),
		"metrics on the dashboard's port":   warnings(fixture.HeadFlag("metrics-export-port", "8265"), metricsFlag),
		"dashboard declared alone":          warnings(fixture.HeadPort("dashboard", 9265), head+containerPorts),
		"two ports for Serve": warnings(
			together(fixture.HeadPort("serve", 8000), fixture.WorkerPort("serve", 9001)), group+containerPorts),
	})
}

func TestHostNetwork(t *testing.T) {
	checkResults(t, map[string]checkCase{
		"plain":         warnings(func(*cluster) {}),
		"with a policy": warnings(fixture.DenyAll, group+".template.spec.hostNetwork"),
		"in a mesh":     warnings(fixture.Mesh, group+".template.spec.hostNetwork"),
		"the node's DNS": warnings(func(c *cluster) { fixture.Workers(c).Template.Spec.DNSPolicy = corev1.DNSClusterFirst },
			group+".template.spec.dnsPolicy"),
	}, fixture.HostNetwork)
}

func TestNetworkWarningsOfAService(t *testing.T) {
	const embedded = "spec.rayClusterConfig"
	type edits = []fixture.ServiceEdit
	moved := fixture.ServeOptions("http_options: {port: 9001}")
	target := func(s *rayv1.RayService) {
		ports := []corev1.ServicePort{{Name: "serve", Port: 80, TargetPort: intstr.FromInt32(8000)}}
		s.Spec.ServeService = &corev1.Service{Spec: corev1.ServiceSpec{Ports: ports}}
	}
	for name, test := range map[string]struct {
		edits edits
		want  []string
	}{
		"ports that agree": {edits: edits{moved, fixture.OnCluster(fixture.HeadPort("serve", 9001))}},
		"config against a template": {
			edits: edits{moved, fixture.OnCluster(fixture.HeadPort("serve", 8000))},
			want:  []string{embedded + ".headGroupSpec" + containerPorts},
		},
		"config against the Service": {edits: edits{moved, target}, want: []string{"spec.serveService.spec.ports"}},
		"gRPC on HTTP's port": {
			edits: edits{fixture.ServeOptions("grpc_options: {port: 8000, grpc_servicer_functions: [a]}")},
			want:  []string{"spec.serveConfigV2"},
		},
		"Serve on the metrics' port": {
			edits: edits{fixture.ServeOptions("http_options: {port: 8080}"), fixture.OnCluster(fixture.HeadPort("metrics", 9090))},
			want:  []string{embedded + ".workerGroupSpecs[0].rayStartParams[metrics-export-port]"},
		},
		"a token alone":      {edits: edits{fixture.OnCluster(fixture.Token)}, want: []string{embedded + ".networkPolicy"}},
		"a token and policy": {edits: edits{fixture.OnCluster(fixture.Token, fixture.DenyAll)}},
	} {
		result := Object(fixture.Service(test.edits...), config.Default())
		assert.Empty(t, result.Faults, name)
		assert.Equal(t, test.want, fieldsOf(result.Warnings), name)
	}
}

func TestCronJobWithAFixedAddress(t *testing.T) {
	cron := &rayv1.RayCronJob{}
	cron.Name = "cron"
	cron.Spec.Schedule = "@hourly"
	cron.Spec.JobTemplate = fixture.Job(rayv1.HTTPMode, "true", fixture.DashboardNodePort(30265)).Spec
	assert.Contains(t, fieldsOf(Object(cron, config.Default()).Warnings), "spec.jobTemplate.rayClusterSpec.headGroupSpec")
}

func TestServiceMesh(t *testing.T) {
	const params = group + ".rayStartParams"
	ports := func(count int32) fixture.Edit { return func(c *cluster) { c.Spec.ServiceMesh.WorkerPorts = &count } }
	command := func(text string) fixture.Edit {
		return func(c *cluster) { fixture.WorkerContainer(c).Args = []string{text} }
	}
	checkResults(t, map[string]checkCase{
		"own range":            faults(fixture.WorkerFlag("max-worker-port", "10012")),
		"no ports":             faults(ports(0), "spec.serviceMesh.workerPorts"),
		"too many":             faults(ports(501), "spec.serviceMesh.workerPorts"),
		"too wide a range":     faults(fixture.WorkerFlag("max-worker-port", "19999"), params),
		"a backward range":     faults(fixture.WorkerFlag("max-worker-port", "9000"), params),
		"a list in the shell":  faults(fixture.WorkerFlag("worker-port-list", "$LIST"), params),
		"a random port":        faults(fixture.WorkerFlag("node-manager-port", "0"), params+"[node-manager-port]"),
		"as few as the CPUs":   warnings(ports(2), "spec.serviceMesh.workerPorts"),
		"a port in the range":  warnings(fixture.WorkerFlag("node-manager-port", "10005"), params+"[node-manager-port]"),
		"own ray start":        warnings(command("ray start --block"), group+".template.spec.containers[0].command"),
		"replicas' gRPC ports": warnings(setHeadEnv("RAY_SERVE_USE_GRPC_BY_DEFAULT", "1"), headEnv),
	}, fixture.Mesh)
}

func TestIstioWithoutTheModeForMeshes(t *testing.T) {
	inject := func(c *cluster) { c.Spec.HeadGroupSpec.Template.Labels = texts{"sidecar.istio.io/inject": "true"} }
	checkResults(t, map[string]checkCase{
		"a headless head Service": warnings(func(*cluster) {}),
		"another head Service":    warnings(fixture.DashboardNodePort(0), "spec.serviceMesh"),
		"in the mode":             warnings(together(fixture.DashboardNodePort(0), fixture.Mesh)),
	}, inject)
}

func TestTPUPodsKeepTheLabelThatGKESelects(t *testing.T) {
	rename := func(c *cluster) { fixture.Workers(c).Template.Labels = texts{rayv1.LabelAppName: "mine"} }
	tpus := func(c *cluster) {
		fixture.WorkerContainer(c).Resources.Limits["google.com/tpu"] = resource.MustParse("4")
	}
	checkResults(t, map[string]checkCase{
		"no TPUs": warnings(rename),
		"TPUs":    warnings(together(rename, tpus), group+".template.metadata.labels[app.kubernetes.io/name]"),
	})
}

func TestIPv6(t *testing.T) {
	cfg := config.Default()
	cfg.IPv6 = true
	older := func(c *cluster) { fixture.HeadContainer(c).Image = "rayproject/ray:2.39.0" }
	ownStart := func(c *cluster) {
		fixture.HeadContainer(c).Args = []string{"ray start --head --dashboard-host 0.0.0.0"}
	}

	assert.Empty(t, Cluster(fixture.Cluster(fixture.HeadFlag("dashboard-host", "0.0.0.0")), cfg).Warnings)
	assert.Contains(t, Cluster(fixture.Cluster(older), cfg).Warnings.String(), "IPv6")
	assert.Contains(t, Cluster(fixture.Cluster(ownStart), cfg).Warnings.String(), "IPv4 only")
	assert.Contains(t, Cluster(fixture.Cluster(fixture.PodFQDN(rayv1.PodFQDNDNSOnly)), cfg).Warnings.String(), "goes by its IP")
}
