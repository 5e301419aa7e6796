package desired

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// ServePort is where a group's pods take HTTP requests: at Serve's proxy, or at a sidecar in front of it.
func ServePort(cluster *rayv1.RayCluster, group rayspec.Group) int32 {
	serve, _ := rayspec.ServePortsOf(cluster)
	return cmp.Or(entrance(group, rayspec.ServePortName, serve.HTTP), rayspec.DefaultServePort)
}

// entrance chooses between the port that a group declares by a name, and the one that Serve listens on.
// Either is 0 if it is not known.
func entrance(group rayspec.Group, name string, listening int32) int32 {
	declared, _ := group.DeclaredPort(name)
	if group.SidecarDeclares(declared) {
		return declared
	}
	return cmp.Or(listening, declared)
}

// leadToServe points the head's ports serve and serve-grpc to where Serve listens. They keep their numbers, which
// clients may rely on.
func (b Builder) leadToServe(ports []corev1.ServicePort) {
	head := rayspec.Head(&b.Cluster.Spec)
	serve, _ := rayspec.ServePortsOf(b.Cluster)
	listening := map[string]int32{rayspec.ServePortName: serve.HTTP, rayspec.ServeGRPCPortName: serve.GRPC}
	for i, port := range ports {
		if listening[port.Name] != 0 {
			ports[i].TargetPort = intstr.FromInt32(entrance(head, port.Name, listening[port.Name]))
		}
	}
}

// usualServePorts are Serve's HTTP port, and its gRPC port if it has one.
func (b Builder) usualServePorts() []corev1.ServicePort {
	ports := []corev1.ServicePort{tcpPort(rayspec.ServePortName, ServePort(b.Cluster, rayspec.Head(&b.Cluster.Spec)))}
	if serve, _ := rayspec.ServePortsOf(b.Cluster); serve.GRPC != 0 {
		ports = append(ports, tcpPort(rayspec.ServeGRPCPortName, serve.GRPC))
	}
	return ports
}

// servePorts are the ports of a serve Service, given the user's spec of it.
func (b Builder) servePorts(own *corev1.ServiceSpec) []corev1.ServicePort {
	listed := b.withServeTargets(own.Ports)
	ports := b.declaredServePorts(listed)
	if len(ports) == 0 {
		ports = addPorts(nil, listed...)
	}
	_, hasHTTP := portNamed(ports, rayspec.ServePortName)
	_, known := rayspec.ServePortsOf(b.Cluster)
	lacksHTTP := known && !hasHTTP && len(listed) == 0
	if len(ports) == 0 || lacksHTTP {
		http := b.usualServePorts()[0]
		http.AppProtocol = nil
		ports = addPorts(ports, http)
	}

	// A Service that faces outwards gets no port that the user's list leaves out.
	grpc, isListed := b.grpcPort(listed)
	if isListed || len(listed) == 0 || !facesOutwards(own) {
		ports = b.addGRPCPort(ports, grpc)
	}
	return ports
}

// declaredServePorts are the head's ports named serve or serve-*, each replaced by the user's of that name.
func (b Builder) declaredServePorts(own []corev1.ServicePort) []corev1.ServicePort {
	_, grpcIsDeclared := rayspec.Head(&b.Cluster.Spec).DeclaredPort(rayspec.ServeGRPCPortName)
	var ports []corev1.ServicePort
	for _, port := range b.externalHeadPorts() {
		if port.Name != rayspec.ServePortName && !strings.HasPrefix(port.Name, rayspec.ServePortName+"-") {
			continue
		}
		if port.Name == rayspec.ServeGRPCPortName && !grpcIsDeclared {
			continue // servePorts decides
		}
		port.AppProtocol = nil // Gateways send no HTTP to a port that is marked as plain TCP
		if replacement, found := portNamed(own, port.Name); found {
			replacement.TargetPort = cmp.Or(replacement.TargetPort, port.TargetPort)
			port = replacement
		}
		ports = addPorts(ports, port)
	}
	return ports
}

// withServeTargets leads the user's ports to Serve where they name one of its ports and no number. Kubernetes would
// look for a target's name in each pod, and leave out those that lack it.
func (b Builder) withServeTargets(own []corev1.ServicePort) []corev1.ServicePort {
	head := rayspec.Head(&b.Cluster.Spec)
	ports := slices.Clone(own)
	for i, port := range ports {
		number := b.serveNumber(head, cmp.Or(port.TargetPort.StrVal, port.Name))
		isSidecars := head.SidecarDeclares(port.Port) && port.TargetPort.StrVal == ""
		if number != 0 && port.TargetPort.IntVal == 0 && !isSidecars {
			ports[i].TargetPort = intstr.FromInt32(number)
		}
	}
	return ports
}

// serveNumber is what the name serve or serve-grpc stands for in a group of a service's cluster. It is otherwise 0.
func (b Builder) serveNumber(group rayspec.Group, name string) int32 {
	serve, recorded := rayspec.RecordedServePorts(b.Cluster)
	switch {
	case recorded && name == rayspec.ServePortName:
		return entrance(group, name, serve.HTTP)
	case recorded && name == rayspec.ServeGRPCPortName:
		return entrance(group, name, serve.GRPC)
	}
	return 0
}

// grpcPort finds the one of ports that leads to Serve's gRPC proxy, or else makes one.
func (b Builder) grpcPort(ports []corev1.ServicePort) (port corev1.ServicePort, found bool) {
	serve, _ := rayspec.ServePortsOf(b.Cluster)
	for _, port := range ports {
		if port.Name == rayspec.ServeGRPCPortName || withPortDefaults(port).TargetPort.IntVal == serve.GRPC {
			return port, true
		}
	}
	return corev1.ServicePort{Name: rayspec.ServeGRPCPortName, Port: serve.GRPC}, false
}

// addGRPCPort adds nothing if Serve has no gRPC proxy, or if a port leads to it already.
func (b Builder) addGRPCPort(ports []corev1.ServicePort, grpc corev1.ServicePort) []corev1.ServicePort {
	serve, _ := rayspec.ServePortsOf(b.Cluster)
	if _, found := b.grpcPort(ports); found || serve.GRPC == 0 {
		return ports
	}
	return addPorts(ports, grpc)
}
