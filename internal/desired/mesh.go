package desired

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// A mesh gives a call to a pod's own address mutual TLS only if a headless Service lists that port as TCP, and in its
// strict mode refuses any other call. So in a mesh Ray may choose no port at random.

// addPortParams adds the flags that put Ray's ports where the probes and the Services expect them.
func (b Builder) addPortParams(params map[string]string, group rayspec.Group) {
	spec := &b.Cluster.Spec
	ports := []rayspec.Port{rayspec.MetricsPort, rayspec.AgentPort}
	if rayspec.InMesh(spec) {
		ports = append(ports, group.MeshPorts(spec)...)
	}
	for _, port := range ports {
		setDefault(params, port.Param, strconv.Itoa(int(group.Port(port))))
	}

	if rayspec.InMesh(spec) && params[rayspec.ParamWorkerPortList] == "" {
		first, last := group.WorkerPortRange(spec)
		setDefault(params, rayspec.FirstWorkerPort.Param, strconv.Itoa(int(first)))
		setDefault(params, rayspec.ParamLastWorkerPort, strconv.Itoa(int(last)))
	}
}

// meshPorts are all that the groups' nodes listen on, for a headless Service to list. Outside a mesh it needs none.
func (b Builder) meshPorts(groups ...rayspec.Group) []corev1.ServicePort {
	spec := &b.Cluster.Spec
	if !rayspec.InMesh(spec) {
		return nil
	}

	var ports []corev1.ServicePort
	listed := map[int32]bool{}
	for _, group := range groups {
		for _, number := range b.listeningPorts(group) {
			if number > 0 && !listed[number] {
				listed[number] = true
				// The prefix says what appProtocol does, to the meshes that go by a port's name.
				ports = append(ports, withPortDefaults(tcpPort(fmt.Sprintf("tcp-%d", number), number)))
			}
		}
	}
	return ports
}

// listeningPorts are Ray's ports, Serve's, and those that the Ray container declares for the user's own code.
func (b Builder) listeningPorts(group rayspec.Group) []int32 {
	spec := &b.Cluster.Spec
	var numbers []int32
	for _, port := range append(group.UsualPorts(), group.MeshPorts(spec)...) {
		numbers = append(numbers, group.Port(port))
	}

	serve, _ := rayspec.ServePortsOf(b.Cluster)
	numbers = append(numbers, ServePort(b.Cluster, group), serve.GRPC)
	for _, declared := range declaredPorts(group) {
		if declared.Protocol == corev1.ProtocolTCP {
			numbers = append(numbers, declared.Port)
		}
	}
	return append(numbers, group.WorkerPorts(spec)...)
}

// awaitGCS is shell text that holds a worker in a mesh back until the GCS answers. An init container cannot do that
// there, because it runs before the mesh's proxy.
func (b Builder) awaitGCS(group rayspec.Group) string {
	if group.IsHead() || !rayspec.InMesh(&b.Cluster.Spec) {
		return ""
	}
	return b.gcsWaitCommand(group) + "; "
}

// MeshHeadService builds the Service that lists the head's ports in a mesh. Unlike the head Service, it is always
// headless, keeps an unready head, and exposes nothing outside Kubernetes.
func (b Builder) MeshHeadService() *corev1.Service {
	return b.headlessHeadService(b.HeadNamingServiceName())
}

// MeshHeadName is the name by which the operator reaches the head of a cluster in a mesh.
func (b Builder) MeshHeadName() string { return b.serviceFQDN(b.HeadNamingServiceName()) }
