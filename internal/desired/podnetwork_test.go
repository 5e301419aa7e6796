package desired

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func headOf(b Builder) rayspec.Group { return rayspec.Head(&b.Cluster.Spec) }

func TestPodOnItsNodesNetwork(t *testing.T) {
	b := builder(fixture.HostNetwork, fixture.WorkerPort("prometheus", 8080), fixture.WorkerFlag("dashboard-agent-listen-port", "$AGENT_PORT"))
	fixture.WorkerContainer(b.Cluster).Env = []corev1.EnvVar{env("AGENT_PORT", "52400")}

	pod := workerPod(b)
	ray := pod.Spec.Containers[0]
	assert.Equal(t, corev1.DNSClusterFirstWithHostNet, pod.Spec.DNSPolicy)
	assert.Equal(t, []corev1.ContainerPort{{Name: "prometheus", ContainerPort: 8080}}, ray.Ports)
	for _, probe := range []*corev1.Probe{ray.LivenessProbe, ray.ReadinessProbe} {
		assert.Equal(t, "127.0.0.1", probe.HTTPGet.Host)
		assert.Equal(t, 52400, probe.HTTPGet.Port.IntValue())
	}
	assert.Empty(t, headPod(b).Spec.DNSPolicy)

	fixture.Workers(b.Cluster).Template.Spec.DNSPolicy = corev1.DNSNone
	assert.Equal(t, corev1.DNSNone, workerPod(b).Spec.DNSPolicy)
}

func TestMetricsPortHoldsEverywhere(t *testing.T) {
	for _, edit := range []fixture.Edit{fixture.HeadPort("metrics", 9090), fixture.HeadFlag("metrics-export-port", "9090")} {
		b := builder(edit)
		ray := headPod(b).Spec.Containers[0]
		assert.Contains(t, ray.Args[0], "--metrics-export-port=9090")
		assert.Equal(t, []corev1.ContainerPort{{Name: "metrics", ContainerPort: 9090}}, ray.Ports)
		assert.Contains(t, targetsOf(b.HeadService()), "metrics:9090>9090")
	}
	unknown := builder(fixture.HostNetwork, fixture.WorkerFlag("metrics-export-port", "0"))
	assert.Empty(t, workerPod(unknown).Spec.Containers[0].Ports, "a host port that Ray does not use would keep pods apart")
}

func TestWorkersLearnAGCSPortThatOnlyTheHeadsEnvHas(t *testing.T) {
	b := builder(fixture.HeadFlag("port", "$GCS"), func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Env = []corev1.EnvVar{env("GCS", "6390")}
	})
	assert.Equal(t, "127.0.0.1:6390", envOf(headPod(b).Spec.Containers[0])["RAY_ADDRESS"])
	assert.Contains(t, workerPod(b).Spec.Containers[0].Args[0], "--address=c-head-svc.ns.svc.cluster.local:6390")
	assert.Contains(t, targetsOf(b.HeadService()), "gcs-server:6390>6390")
}

func TestProbeReadsAPortFromTheRunningCommand(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the probe reads /proc")
	}
	agent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		assert.NotEmpty(t, request.UserAgent(), "an old Ray's dashboard needs it")
	}))
	defer agent.Close()
	_, number, _ := net.SplitHostPort(agent.Listener.Addr().String())

	// No real Ray on this machine has this flag, so the probe can find only the test's own server.
	port := rayspec.Port{Param: "port-of-this-test"}
	group := headOf(builder(fixture.HeadFlag(port.Param, "$FROM_A_SCRIPT")))
	probe := execCheck(check(portText(group, port), nodeHealthPath)).Exec.Command
	assert.Error(t, exec.Command(probe[0], probe[1:]...).Run(), "Ray has not started")

	for _, flag := range [][]string{{"--" + port.Param + "=" + number}, {"--" + port.Param, number}} {
		ray := exec.Command("bash", append([]string{"-c", "read -r", "ray"}, flag...)...)
		input, err := ray.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, ray.Start())

		output, err := exec.Command(probe[0], probe[1:]...).CombinedOutput()
		assert.NoError(t, err, string(output))
		require.NoError(t, input.Close())
		_ = ray.Wait()
	}
}

func TestProbesThatTheKubeletCannotMake(t *testing.T) {
	for want, edit := range map[string]fixture.Edit{
		`ok "$(flag dashboard-agent-listen-port)" /api/healthz`: fixture.WorkerFlag("dashboard-agent-listen-port", "$PORT"),
		"no raylet runs":        fixture.WorkerFlag("dashboard-agent-listen-port", "0"),
		"ok 52365 /api/healthz": fixture.WorkerFlag("node-ip-address", "$SECOND_NETWORK"),
	} {
		assert.Contains(t, workerPod(builder(edit)).Spec.Containers[0].LivenessProbe.Exec.Command[2], want)
	}
}

func TestSubmitterOnItsNodesNetworkFindsTheHead(t *testing.T) {
	job := JobBuilder{Job: fixture.Job(rayv1.K8sJobMode, "true"), Config: builder().Config}
	job.Job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{HostNetwork: true}}
	pod := job.Submitter(job.Cluster(), rayspec.Posture{}).Spec.Template.Spec
	assert.Equal(t, corev1.DNSClusterFirstWithHostNet, pod.DNSPolicy)
}

func TestDashboardListensOnIPv6WhereKubernetesUsesIt(t *testing.T) {
	older := func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Image = "rayproject/ray:2.39.0" }
	for name, test := range map[string]struct {
		edit fixture.Edit
		want string
	}{
		"default":       {edit: fixture.HeadFlag("dashboard-host", ""), want: "--dashboard-host= "},
		"every address": {edit: fixture.HeadFlag("dashboard-host", "0.0.0.0"), want: "--dashboard-host= "},
		"loopback":      {edit: fixture.HeadFlag("dashboard-host", "127.0.0.1"), want: "--dashboard-host=127.0.0.1 "},
		"an older Ray":  {edit: older, want: "--dashboard-host=0.0.0.0 "},
	} {
		b := builder(test.edit)
		hash := b.SpecHash(headOf(b))
		b.Config.IPv6 = true
		assert.Contains(t, headPod(b).Spec.Containers[0].Args[0], test.want, name)
		assert.Equal(t, hash, b.SpecHash(headOf(b)), name)
	}
}
