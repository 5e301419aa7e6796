package desired

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func tcpNumbers(t *testing.T, service *corev1.Service) (numbers []int) {
	assert.True(t, NamesItsPods(service))
	for _, port := range service.Spec.Ports {
		assert.Equal(t, "tcp", *port.AppProtocol)
		numbers = append(numbers, int(port.Port))
	}
	return numbers
}

func TestMeshListsEveryPortThatItFixes(t *testing.T) {
	b := builder(fixture.Mesh)
	for pod, service := range map[*corev1.Pod]*corev1.Service{headPod(b): b.MeshHeadService(), workerPod(b): b.WorkerService()} {
		flags := regexp.MustCompile(`-port=(\d+)`).FindAllStringSubmatch(pod.Spec.Containers[0].Args[0], -1)
		assert.Len(t, flags, 8)
		for _, flag := range flags {
			number, _ := strconv.Atoi(flag[1])
			assert.Contains(t, tcpNumbers(t, service), number)
		}
	}
	assert.Subset(t, tcpNumbers(t, b.MeshHeadService()), []int{6379, 8000, 8265, 10001, 10050, 10101})
}

func TestMeshKeepsTheUsersOwnPorts(t *testing.T) {
	b := builder(fixture.Mesh, fixture.WorkerPort("torch", 29500),
		fixture.WorkerFlag("node-manager-port", "7000"), fixture.WorkerFlag("max-worker-port", "10003"))
	assert.ElementsMatch(t, []int{7000, 6381, 6382, 6383, 8000, 8080, 52365, 29500, 10002, 10003}, tcpNumbers(t, b.WorkerService()))

	b = builder(fixture.Mesh, fixture.WorkerFlag("worker-port-list", "11000,11002"))
	assert.ElementsMatch(t, []int{6380, 6381, 6382, 6383, 8000, 8080, 52365, 11000, 11002}, tcpNumbers(t, b.WorkerService()))
	assert.NotContains(t, workerPod(b).Spec.Containers[0].Args[0], "min-worker-port")
}

func TestMeshFixesTheDashboardsGRPCPortWhereRayHasOne(t *testing.T) {
	b := builder(fixture.Mesh, func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Image = "rayproject/ray:2.39.0" })
	assert.Contains(t, headPod(b).Spec.Containers[0].Args[0], "--dashboard-grpc-port=6384")
	assert.Contains(t, tcpNumbers(t, b.MeshHeadService()), 6384)
	assert.NotContains(t, headPod(builder(fixture.Mesh)).Spec.Containers[0].Args[0], "dashboard-grpc-port")
}

func TestWorkerInAMeshWaitsInItsOwnContainer(t *testing.T) {
	for _, b := range []Builder{builder(fixture.Mesh), builder(fixture.Mesh, fixture.TLS)} {
		pod := workerPod(b)
		assert.Empty(t, pod.Spec.InitContainers)
		args := pod.Spec.Containers[0].Args
		assert.Regexp(t, `gcs=c-head-svc.ns.svc.cluster.local:6379; .*ray start`, args[0])
		assert.Contains(t, args, waitScript)
	}
}

func TestMeshOutdatesPods(t *testing.T) {
	hash := func(b Builder) string { return b.SpecHash(headOf(b)) }
	ports := func(count int32) fixture.Edit {
		return func(c *rayv1.RayCluster) { c.Spec.ServiceMesh = &rayv1.ServiceMesh{WorkerPorts: &count} }
	}
	assert.NotEqual(t, hash(builder()), hash(builder(fixture.Mesh)))
	assert.NotEqual(t, hash(builder(ports(20))), hash(builder(fixture.Mesh)))
	assert.Equal(t, hash(builder(ports(100))), hash(builder(fixture.Mesh)))
}
