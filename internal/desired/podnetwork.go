package desired

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// resolveClusterNames keeps the cluster's DNS for a pod on its node's network, which by default would ask the
// node's own and never find the head.
func resolveClusterNames(pod *corev1.PodSpec) {
	if pod.HostNetwork {
		pod.DNSPolicy = cmp.Or(pod.DNSPolicy, corev1.DNSClusterFirstWithHostNet)
	}
}

// addMetricsPort declares the port by whose name monitors find Ray's metrics, unless the template has that name.
func addMetricsPort(pod *corev1.PodSpec, group rayspec.Group) {
	number, known := group.KnownPort(rayspec.MetricsPort)
	_, named := group.DeclaredPort(rayspec.MetricsPort.Name)
	// On a node's network every declared port is a host port, and the API server refuses a pod that has one twice.
	taken := pod.HostNetwork && rayspec.DeclaresPort(pod.Containers, number)
	if !known || named || taken {
		return
	}
	ray := &pod.Containers[0]
	ray.Ports = append(ray.Ports, corev1.ContainerPort{Name: rayspec.MetricsPort.Name, ContainerPort: number})
}
