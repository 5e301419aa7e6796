//go:build e2e

package e2e

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// fetch gives the body of the answer to a GET, over a new connection.
func fetch(t require.TestingT, host, port, path string) string {
	client := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + net.JoinHostPort(host, port) + path)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, string(body))
	return string(body)
}

func (l lab) awaitAnswer(host, port, path, want string) {
	l.T.Helper()
	l.Eventually(func(t *assert.CollectT) { assert.Contains(t, fetch(t, host, port, path), want) })
}

func (l lab) serveIP() string {
	service := &corev1.Service{}
	require.NoError(l.T, l.Get("s-serve-svc", service))
	return service.Spec.ClusterIP
}

// TestMovedPortsOnTheNodesNetworkSurviveAnUpgrade has each port stated once. The node has room for only one worker
// with those ports, so the upgrade moves the workers off its network.
func TestMovedPortsOnTheNodesNetworkSurviveAnUpgrade(t *testing.T) {
	const nodePort = "30265"
	l := newLab(t, nil)
	const grpc = "grpc_options: {grpc_servicer_functions: [ray.serve.generated.serve_pb2_grpc.add_UserDefinedServiceServicer_to_server]}"
	portFromTheShell := func(c *rayv1.RayCluster) {
		ray := fixture.WorkerContainer(c)
		ray.Command = []string{ray.Command[0] + " AGENT_PORT=52400"}
	}
	l.createService(says("a", grpc), fixture.OnCluster(
		fixture.DashboardNodePort(30265), fixture.HeadPort("metrics", 9090),
		fixture.HostNetwork, portFromTheShell, fixture.WorkerFlag("dashboard-agent-listen-port", "$AGENT_PORT"),
		fixture.WorkerPort("prometheus", 8080), fixture.WorkerPort("serve", 9001), fixture.WorkerPort("serve-grpc", 9002),
	))
	first := l.AwaitServing()
	l.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.NumServeEndpoints == 2 })

	node := l.Pods(worker)[0].Status.HostIP
	serve := l.serveIP()
	l.awaitAnswer(serve, "9001", "/", "a1")
	l.awaitAnswer(l.Pods(head)[0].Status.PodIP, "9090", "/metrics", "ray_")
	l.awaitAnswer(node, nodePort, "/api/version", "session_name")
	session := fetch(t, node, nodePort, "/api/version")
	assert.Equal(t, []string{"success"}, l.python(`
import grpc
from ray.serve.generated import serve_pb2, serve_pb2_grpc
stub = serve_pb2_grpc.RayServeAPIServiceStub(grpc.insecure_channel("s-serve-svc:9002"))
result(stub.Healthz(serve_pb2.HealthzRequest(), timeout=30).message)`))

	t.Log("the config moves Serve's port, and the Service keeps its own")
	l.EditService(says("b", "http_options: {port: 9003}"), fixture.DeletionDelay(1), func(s *rayv1.RayService) {
		s.Spec.ServeService = &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "serve", Port: 9001}}}}
	}, fixture.OnCluster(func(c *rayv1.RayCluster) {
		fixture.Workers(c).Template.Spec.HostNetwork = false
		fixture.WorkerContainer(c).Ports = nil
	}))
	assert.NotEqual(t, first, l.awaitOnlyCluster())
	l.awaitAnswer(serve, "9001", "/", "b1")
	assert.NotEqual(t, session, fetch(t, node, nodePort, "/api/version"), "the node port leads to the new head")
}

// requireJobOnCluster runs a RayJob, with a submitter, whose task needs a worker of the driver's cluster.
func (l lab) requireJobOnCluster() {
	l.T.Helper()
	job := fixture.Job(rayv1.K8sJobMode, `python -c "import ray; ray.get(ray.remote(num_cpus=0.1)(lambda: 1).remote())"`)
	job.Spec.RayClusterSpec = nil
	job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: l.Name}
	l.Create(job)
	_, ended := l.AwaitEnd(job.Name)
	require.Equal(l.T, rayv1.JobComplete, ended.Status.JobDeploymentStatus, ended.Status.Message)
}

// TestIPv6Only needs a lab that was started with LAB_IPV6=true.
func TestIPv6Only(t *testing.T) {
	kubernetes := &corev1.Service{}
	require.NoError(t, admin.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "kubernetes"}, kubernetes))
	if !strings.Contains(kubernetes.Spec.ClusterIP, ":") {
		t.Skip("this lab has IPv4: use `make e2e-ipv6`")
	}

	t.Run("service and job", func(t *testing.T) {
		l := newLab(t, nil)
		l.createService(fixture.OnCluster(fixture.HeadFlag("dashboard-host", "0.0.0.0")))
		l.AwaitServing()
		l.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.NumServeEndpoints == 2 })
		l.awaitAnswer(l.serveIP(), "8000", "/", "a1")
		l.requireJobOnCluster()

		const overRayClient = `import ray; ray.init("ray://s-head-svc:10001"); print("nodes:", len(ray.nodes()))`
		out, err := l.exec(l.Pods(worker)[0], overRayClient, "python", "-")
		require.NoError(t, err, out)
		assert.Contains(t, out, "nodes: 2")
	})
	t.Run("TLS and the autoscaler", func(t *testing.T) {
		l := newLab(t, nil)
		l.CreateCluster(headRunsNoTasks, autoscaled(rayv1.AutoscalerV2), fixture.TLS)
		l.AwaitReady()
		l.requireTaskOnWorker()
	})
}
