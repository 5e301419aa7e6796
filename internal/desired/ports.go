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

const (
	dashboardPortName = "dashboard"
	metricsPortName   = "metrics"
	servePortName     = "serve"
	defaultServePort  = 8000
)

// internalHeadPorts are the ports that the head declares, and Ray's usual ones.
func (b Builder) internalHeadPorts() []corev1.ServicePort {
	head := rayspec.Head(&b.Cluster.Spec)
	return b.completeHeadPorts(addPorts(declaredPorts(head), usualPorts(head)...))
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
		tcpPort("client", head.Port(rayspec.ClientPort)),
		tcpPort(dashboardPortName, head.Port(rayspec.DashboardPort)),
		tcpPort("gcs-server", head.Port(rayspec.GCSPort)),
		tcpPort(servePortName, defaultServePort),
	}
}

// completeHeadPorts marks the dashboard's port for a Gateway, adds the metrics port, and sorts by name.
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
	ports = addPorts(ports, tcpPort(metricsPortName, head.Port(rayspec.MetricsPort)))
	slices.SortFunc(ports, func(a, b corev1.ServicePort) int { return strings.Compare(a.Name, b.Name) })
	return ports
}

// servePorts are the head's ports named serve or serve-*, each replaced by the user's of that name.
func (b Builder) servePorts(own []corev1.ServicePort) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for _, port := range b.externalHeadPorts() {
		if port.Name != servePortName && !strings.HasPrefix(port.Name, servePortName+"-") {
			continue
		}
		port.AppProtocol = nil // Gateways send no HTTP to a port that is marked as plain TCP
		if replacement, found := portNamed(own, port.Name); found {
			replacement.TargetPort = cmp.Or(replacement.TargetPort, port.TargetPort)
			port = replacement
		}
		ports = addPorts(ports, port)
	}

	switch {
	case len(ports) > 0:
		return ports
	case len(own) > 0:
		return addPorts(nil, own...)
	}
	return addPorts(nil, corev1.ServicePort{Name: servePortName, Port: defaultServePort})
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
	port.Name = cmp.Or(port.Name, fmt.Sprintf("%d-port", port.Port))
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
