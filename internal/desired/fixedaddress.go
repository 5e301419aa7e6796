package desired

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// A fixed address is whatever only one Service can hold: a cluster IP, a node port, an external IP or a load
// balancer's address. A job or a service has two Services for each head, and an upgrade has two heads, so one of them
// must be chosen to hold it. For a job that is the cluster's own Service, and for a RayService the stable one.

// pinningAnnotations give a load balancer a fixed address or name.
var pinningAnnotations = []string{
	"lbipam.cilium.io/ips",
	"metallb.io/loadBalancerIPs",
	"metallb.universe.tf/loadBalancerIPs",
	"networking.gke.io/load-balancer-ip-addresses",
	"service.beta.kubernetes.io/aws-load-balancer-eip-allocations",
	"service.beta.kubernetes.io/aws-load-balancer-name",
	"service.beta.kubernetes.io/aws-load-balancer-private-ipv4-addresses",
	"service.beta.kubernetes.io/azure-load-balancer-ipv4",
	"service.beta.kubernetes.io/azure-load-balancer-ipv6",
	"service.beta.kubernetes.io/azure-pip-name",
}

// HasFixedAddress reports whether a spec asks for a head Service that cannot exist twice.
func HasFixedAddress(cluster *rayv1.RayClusterSpec) bool {
	annotations := cluster.HeadServiceAnnotations
	var spec corev1.ServiceSpec
	if service := cluster.HeadGroupSpec.HeadService; service != nil {
		annotations = overlay(annotations, service.Annotations)
		spec = service.Spec
	}

	isAddress := func(ip string) bool { return ip != "" && ip != corev1.ClusterIPNone }
	hasClusterIP := isAddress(spec.ClusterIP) || slices.ContainsFunc(spec.ClusterIPs, isAddress)
	hasNodePort := slices.ContainsFunc(spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort != 0 })
	hasExternalIP := spec.LoadBalancerIP != "" || len(spec.ExternalIPs) > 0
	isPinned := slices.ContainsFunc(pinningAnnotations, func(key string) bool { return annotations[key] != "" })
	return hasClusterIP || hasNodePort || spec.HealthCheckNodePort != 0 || hasExternalIP || isPinned
}

// HoldsFixedAddress reports whether a cluster's own head Service has a fixed address.
func HoldsFixedAddress(cluster *rayv1.RayCluster) bool {
	return HasFixedAddress(&cluster.Spec) && !leavesFixedAddress(cluster)
}

// leavesFixedAddress reports whether a cluster leaves its fixed address to its RayService's stable head Service.
func leavesFixedAddress(cluster *rayv1.RayCluster) bool {
	return cluster.Annotations[rayv1.AnnotationStableAddress] == "true" && HasFixedAddress(&cluster.Spec)
}

// dropFixedAddress leaves Kubernetes to choose a Service's addresses.
func dropFixedAddress(service *corev1.Service) {
	spec := &service.Spec
	spec.ClusterIPs = nil
	if spec.ClusterIP != corev1.ClusterIPNone {
		spec.ClusterIP = ""
	}
	for i := range spec.Ports {
		spec.Ports[i].NodePort = 0
	}
	spec.HealthCheckNodePort = 0
	spec.LoadBalancerIP = ""
	spec.ExternalIPs = nil
	maps.DeleteFunc(service.Annotations, func(key, _ string) bool { return slices.Contains(pinningAnnotations, key) })
}

// turnInwards makes a Service one that only Kubernetes' own pods reach, and so spares a second load balancer.
func turnInwards(service *corev1.Service) {
	spec := &service.Spec
	spec.Type = corev1.ServiceTypeClusterIP

	// The API server refuses these in a Service of that type.
	spec.ExternalTrafficPolicy = ""
	spec.LoadBalancerClass = nil
	spec.LoadBalancerSourceRanges = nil
	spec.AllocateLoadBalancerNodePorts = nil
	delete(service.Annotations, corev1.AnnotationLoadBalancerSourceRangesKey)
}

func facesOutwards(spec *corev1.ServiceSpec) bool {
	return spec.Type != corev1.ServiceTypeClusterIP || len(spec.ExternalIPs) > 0
}
