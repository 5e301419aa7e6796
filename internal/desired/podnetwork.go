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

// dashboardHost is the value of --dashboard-host. An empty one makes the dashboard listen on both families, whereas
// "::" would close 127.0.0.1, where the pod's other containers call it.
func (b Builder) dashboardHost() string {
	own := b.Cluster.Spec.HeadGroupSpec.RayStartParams[rayspec.ParamDashboardHost]
	if rayspec.ListensOnIPv6(&b.Cluster.Spec, b.Config) && rayspec.MeansEveryAddress(own) {
		return ""
	}
	return cmp.Or(own, rayspec.AnyIPv4)
}
