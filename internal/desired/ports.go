package desired

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/heliostat/heliostat/internal/rayspec"
)

const dashboardPortName = "dashboard"

// internalHeadPorts are the ports that the head declares, and Ray's usual ones.
func (b Builder) internalHeadPorts() []corev1.ServicePort {
	head := rayspec.Head(&b.Cluster.Spec)
	usual := append(usualPorts(head), b.usualServePorts()...)
	return b.completeHeadPorts(addPorts(declaredPorts(head), usual...))
}

// externalHeadPorts are for a Service that faces outwards. It gets Ray's usual ports only if the head declares none:
// a short list may be there to keep the GCS private.
func (b Builder) externalHeadPorts() []corev1.ServicePort {
	declared := declaredPorts(rayspec.Head(&b.Cluster.Spec))
	if len(declared) == 0 {
		return b.internalHeadPorts()
	}
	return b.completeHeadPorts(declared)
}

func declaredPorts(head rayspec.Group) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for _, declared := range head.RayContainer().Ports {
		protocol := cmp.Or(declared.Protocol, corev1.ProtocolTCP)
		ports = addPorts(ports, servicePort(declared.Name, declared.ContainerPort, protocol))
	}
	return ports
}

func usualPorts(head rayspec.Group) []corev1.ServicePort {
	return []corev1.ServicePort{
		tcpPort(rayspec.ClientPort.Name, head.Port(rayspec.ClientPort)),
		tcpPort(dashboardPortName, head.Port(rayspec.DashboardPort)),
		tcpPort(rayspec.GCSPort.Name, head.Port(rayspec.GCSPort)),
	}
}

// completeHeadPorts marks the dashboard's port for a Gateway, leads Serve's ports to Serve, adds the metrics port,
// and sorts by name.
func (b Builder) completeHeadPorts(ports []corev1.ServicePort) []corev1.ServicePort {
	head := rayspec.Head(&b.Cluster.Spec)
	// Gateways refuse to send HTTP to a port that is marked as plain TCP.
	if rayspec.IngressOptions(&b.Cluster.Spec).Gateway != nil {
		for i := range ports {
			if ports[i].Name == dashboardPortName || ports[i].Port == head.Port(rayspec.DashboardPort) {
				ports[i].AppProtocol = new("http")
			}
		}
	}
	b.leadToServe(ports)
	ports = addPorts(ports, tcpPort(rayspec.MetricsPort.Name, head.Port(rayspec.MetricsPort)))
	slices.SortFunc(ports, func(a, b corev1.ServicePort) int { return strings.Compare(a.Name, b.Name) })
	return ports
}

func tcpPort(name string, number int32) corev1.ServicePort {
	return servicePort(name, number, corev1.ProtocolTCP)
}

func servicePort(name string, number int32, protocol corev1.Protocol) corev1.ServicePort {
	return corev1.ServicePort{
		Name:        name,
		Port:        number,
		Protocol:    protocol,
		AppProtocol: new(strings.ToLower(string(protocol))),
	}
}

// addPorts appends the ports whose name and number are both still free, with their defaults filled in.
func addPorts(ports []corev1.ServicePort, more ...corev1.ServicePort) []corev1.ServicePort {
	ports = slices.Grow(ports, len(more))
	for _, port := range more {
		port = withPortDefaults(port)
		taken := slices.ContainsFunc(ports, func(other corev1.ServicePort) bool {
			sameNumber := other.Port == port.Port && other.Protocol == port.Protocol
			return sameNumber || other.Name == port.Name
		})
		if !taken {
			ports = append(ports, port)
		}
	}
	return ports
}

func withPortDefaults(port corev1.ServicePort) corev1.ServicePort {
	if port.Name == "" {
		port.Name = fmt.Sprintf("%d-port", port.Port)
	}
	port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
	port.TargetPort = cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
	return port
}

func portNamed(ports []corev1.ServicePort, name string) (corev1.ServicePort, bool) {
	for _, port := range ports {
		if port.Name == name {
			return port, true
		}
	}
	return corev1.ServicePort{}, false
}
