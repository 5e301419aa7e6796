package desired

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const ingressClassAnnotation = "kubernetes.io/ingress.class"

// ingressMeta carries the cluster's annotations, which is how users configure their ingress controller.
func (b Builder) ingressMeta(name string) metav1.ObjectMeta {
	meta := b.base(name)
	meta.Labels[rayv1.LabelIdentifier] = identifier(b.Cluster.Name, rayv1.NodeTypeHead)
	meta.Annotations = inheritable(b.Cluster.Annotations)
	delete(meta.Annotations, ingressClassAnnotation)
	return meta
}

// dashboardPort is the head Service's port for the dashboard.
func (b Builder) dashboardPort() corev1.ServicePort {
	ports := b.HeadService().Spec.Ports
	if port, found := portNamed(ports, dashboardPortName); found {
		return port
	}

	number := rayspec.Head(&b.Cluster.Spec).Port(rayspec.DashboardPort)
	for _, port := range ports {
		if port.TargetPort.IntVal == number {
			return port
		}
	}
	return withPortDefaults(tcpPort(dashboardPortName, number))
}

// DashboardAddress is the dashboard's host and port inside the Kubernetes cluster.
func (b Builder) DashboardAddress() string {
	return fmt.Sprintf("%s:%d", b.headFQDN(), b.dashboardPort().Port)
}

// DashboardPodPort is the dashboard's port on the head pod.
func (b Builder) DashboardPodPort() int32 {
	return cmp.Or(b.dashboardPort().TargetPort.IntVal, rayspec.Head(&b.Cluster.Spec).Port(rayspec.DashboardPort))
}

// Ingress builds the Ingress of the dashboard.
func (b Builder) Ingress() *networkingv1.Ingress {
	options := rayspec.IngressOptions(&b.Cluster.Spec)
	ingress := &networkingv1.Ingress{ObjectMeta: b.ingressMeta(b.ingressName())}
	if class := b.Cluster.Annotations[ingressClassAnnotation]; class != "" {
		ingress.Spec.IngressClassName = &class
	}
	for _, tls := range options.TLS {
		ingress.Spec.TLS = append(ingress.Spec.TLS, networkingv1.IngressTLS{
			Hosts:      slices.Clone(tls.Hosts),
			SecretName: tls.SecretName,
		})
	}

	dashboard := &networkingv1.IngressServiceBackend{
		Name: b.HeadServiceName(),
		Port: networkingv1.ServiceBackendPort{Number: b.dashboardPort().Port},
	}
	path := networkingv1.HTTPIngressPath{
		Path:     cmp.Or(options.Path, "/"),
		PathType: new(cmp.Or(options.PathType, networkingv1.PathTypePrefix)),
		Backend:  networkingv1.IngressBackend{Service: dashboard},
	}
	rule := networkingv1.IngressRule{Host: options.Host}
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{path}}
	ingress.Spec.Rules = []networkingv1.IngressRule{rule}
	return ingress
}

// Route builds the OpenShift Route of the dashboard.
func (b Builder) Route() *unstructured.Unstructured {
	options := rayspec.IngressOptions(&b.Cluster.Spec)
	spec := object{
		"to":             object{"kind": "Service", "name": b.HeadServiceName(), "weight": int64(100)},
		"port":           object{"targetPort": int64(b.DashboardPodPort())},
		"wildcardPolicy": "None",
	}
	setIfGiven(spec, "host", options.Host)
	setIfGiven(spec, "path", options.Path)
	if len(options.TLS) > 0 {
		tls := object{"termination": "edge", "insecureEdgeTerminationPolicy": "Redirect"}
		if secret := options.TLS[0].SecretName; secret != "" {
			tls["externalCertificate"] = object{"name": secret}
		}
		spec["tls"] = tls
	}
	return foreignKind(RouteKind, b.ingressMeta(b.openShiftRouteName()), spec)
}

// HTTPRoute builds the dashboard's route on the Gateway that the options name.
func (b Builder) HTTPRoute() *unstructured.Unstructured {
	options := rayspec.IngressOptions(&b.Cluster.Spec)
	backends := list{backendRef(b.HeadServiceName(), b.dashboardPort().Port, 1)}
	spec := object{
		"parentRefs": list{parentRef(*options.Gateway)},
		"rules":      list{routeRule(matchTypeOf(options.PathType), cmp.Or(options.Path, "/"), backends)},
	}
	if options.Host != "" {
		spec["hostnames"] = listOf(options.Host)
	}
	return foreignKind(HTTPRouteKind, b.ingressMeta(b.httpRouteName()), spec)
}

// matchTypeOf is the Gateway API's word for an Ingress's path type.
func matchTypeOf(pathType networkingv1.PathType) string {
	switch pathType {
	case networkingv1.PathTypeExact:
		return "Exact"
	case networkingv1.PathTypeImplementationSpecific:
		return "RegularExpression"
	default:
		return "PathPrefix"
	}
}

// DashboardURL is the dashboard's address at a host that leads to it, or with "" inside the Kubernetes cluster.
func (b Builder) DashboardURL(host string) string {
	if host == "" || strings.HasPrefix(host, "*") {
		return "http://" + b.DashboardAddress()
	}

	options := rayspec.IngressOptions(&b.Cluster.Spec)
	scheme := "http"
	if len(options.TLS) > 0 {
		scheme = "https"
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return scheme + "://" + host + cmp.Or(options.Path, "/")
}
