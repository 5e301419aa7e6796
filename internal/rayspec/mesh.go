package rayspec

import (
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// The default and the limit of serviceMesh.workerPorts. A mesh's proxies hold a listener for each port of each pod.
const (
	DefaultWorkerPorts = 100
	MaxWorkerPorts     = 500
)

// The ports that Ray would choose at random, with the numbers that Ray's own guide to Istio gives them.
var (
	nodeManagerPort   = Port{Param: "node-manager-port", Default: 6380}
	objectManagerPort = Port{Param: "object-manager-port", Default: 6381}
	runtimeEnvPort    = Port{Param: "runtime-env-agent-port", Default: 6382}
	agentGRPCPort     = Port{Param: "dashboard-agent-grpc-port", Default: 6383}
	// dashboardGRPCPort is where an older Ray's agents send their events.
	dashboardGRPCPort = Port{Param: "dashboard-grpc-port", Default: 6384}
)

// FirstWorkerPort begins the range from which worker processes take their ports.
var FirstWorkerPort = Port{Param: "min-worker-port", Default: 10002}

// The flags that end that range, and that replace it with a list.
const (
	ParamLastWorkerPort = "max-worker-port"
	ParamWorkerPortList = "worker-port-list"
)

// InMesh reports whether the spec asks for the mode for service meshes.
func InMesh(spec *rayv1.RayClusterSpec) bool { return spec.ServiceMesh != nil }

// WorkerPortCount is serviceMesh.workerPorts with its default, or 0 outside a mesh.
func WorkerPortCount(spec *rayv1.RayClusterSpec) int32 {
	if !InMesh(spec) {
		return 0
	}
	return ptr.Deref(spec.ServiceMesh.WorkerPorts, DefaultWorkerPorts)
}

// MeshPorts are the ports of a group's nodes that the operator fixes in a mesh, besides those of worker processes.
func (g Group) MeshPorts(spec *rayv1.RayClusterSpec) []Port {
	ports := []Port{nodeManagerPort, objectManagerPort, runtimeEnvPort, agentGRPCPort}
	if g.IsHead() && EffectiveVersion(spec).Lacks(DashboardWithoutGRPC) {
		ports = append(ports, dashboardGRPCPort)
	}
	return ports
}

// WorkerPortRange gives the first and the last port of a group's worker processes in a mesh.
func (g Group) WorkerPortRange(spec *rayv1.RayClusterSpec) (first, last int32) {
	first = g.Port(FirstWorkerPort)
	return first, g.Port(Port{Param: ParamLastWorkerPort, Default: first + WorkerPortCount(spec) - 1})
}

// WorkerPorts lists the ports of a group's worker processes in a mesh. It is empty if the group's own flags give a
// list that cannot be read, or more than MaxWorkerPorts.
func (g Group) WorkerPorts(spec *rayv1.RayClusterSpec) []int32 {
	if list := g.Flag(ParamWorkerPortList); list != "" {
		return readPortList(list)
	}

	const highestPort = 65535
	first, last := g.WorkerPortRange(spec)
	if last-first >= MaxWorkerPorts || last > highestPort {
		return nil
	}
	var ports []int32
	for number := first; number <= last; number++ {
		ports = append(ports, number)
	}
	return ports
}

func readPortList(list string) []int32 {
	var ports []int32
	for word := range strings.SplitSeq(strings.Trim(list, `"'`), ",") {
		number, err := strconv.ParseUint(word, 10, 16)
		if err != nil || number == 0 || len(ports) == MaxWorkerPorts {
			return nil
		}
		ports = append(ports, int32(number))
	}
	return ports
}
