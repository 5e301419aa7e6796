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
	meta.Labels[rayv1.LabelIdentifier] = b.Cluster.Name + "-head"
	meta.Annotations = inheritable(b.Cluster.Annotations)
	delete(meta.Annotations, ingressClassAnnotation)
	return meta
}

// dashboardPort is the head Service's port for the dashboard.
func (b Builder) dashboardPort() corev1.ServicePort {
	ports, number := b.HeadService().Spec.Ports, rayspec.Head(&b.Cluster.Spec).Port(rayspec.DashboardPort)
	if i := slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return p.Name == dashboardPortName }); i >= 0 {
		return ports[i]
	}
	if i := slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return p.TargetPort.IntVal == number }); i >= 0 {
		return ports[i]
	}
	return addPorts(nil, servicePort(dashboardPortName, number, ""))[0]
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
	ingress := &networkingv1.Ingress{ObjectMeta: b.ingressMeta(tail50(b.Cluster.Name + "-head-ingress"))}
	if class := b.Cluster.Annotations[ingressClassAnnotation]; class != "" {
		ingress.Spec.IngressClassName = &class
	}
	for _, tls := range options.TLS {
		ingress.Spec.TLS = append(ingress.Spec.TLS, networkingv1.IngressTLS{Hosts: slices.Clone(tls.Hosts), SecretName: tls.SecretName})
	}
	ingress.Spec.Rules = []networkingv1.IngressRule{{Host: options.Host, IngressRuleValue: networkingv1.IngressRuleValue{
		HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
			Path: cmp.Or(options.Path, "/"), PathType: new(cmp.Or(options.PathType, networkingv1.PathTypePrefix)),
			Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
				Name: b.HeadServiceName(), Port: networkingv1.ServiceBackendPort{Number: b.dashboardPort().Port},
			}},
		}}},
	}}}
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
	// OpenShift makes the host <name>-<namespace>, which must fit a DNS label. A namespace that leaves no room needs a host.
	name := b.Cluster.Name + "-head-route"
	if room := 51 - len(b.Cluster.Namespace); room > 0 {
		name = strings.TrimRight(first(name, room), "-")
	}
	return foreignKind(RouteKind, b.ingressMeta(tail50(name)), spec)
}

// HTTPRoute builds the dashboard's route on the Gateway that the options name. It spells out the API's
// defaults, so that the stored route does not look changed.
func (b Builder) HTTPRoute() *unstructured.Unstructured {
	options := rayspec.IngressOptions(&b.Cluster.Spec)
	match := map[networkingv1.PathType]string{networkingv1.PathTypeExact: "Exact", networkingv1.PathTypeImplementationSpecific: "RegularExpression"}
	spec := object{
		"parentRefs": list{parentRef(*options.Gateway)},
		"rules": list{object{
			"matches":     list{object{"path": object{"type": cmp.Or(match[options.PathType], "PathPrefix"), "value": cmp.Or(options.Path, "/")}}},
			"backendRefs": list{backendRef(b.HeadServiceName(), b.dashboardPort().Port, 1)},
		}},
	}
	if options.Host != "" {
		spec["hostnames"] = listOf(options.Host)
	}
	return foreignKind(HTTPRouteKind, b.ingressMeta(b.Cluster.Name+"-head-route"), spec)
}

func setIfGiven(fields object, key, value string) {
	if value != "" {
		fields[key] = value
	}
}

// DashboardURL is the dashboard's address at a host that leads to it, or with "" inside the Kubernetes cluster.
func (b Builder) DashboardURL(host string) string {
	if host == "" || strings.HasPrefix(host, "*") {
		return "http://" + b.DashboardAddress()
	}
	options, scheme := rayspec.IngressOptions(&b.Cluster.Spec), "http"
	if len(options.TLS) > 0 {
		scheme = "https"
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return scheme + "://" + host + cmp.Or(options.Path, "/")
}
