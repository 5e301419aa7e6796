package desired

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	dashboardPortName = "dashboard"
	metricsPortName   = "metrics"
	servePortName     = "serve"
	defaultServePort  = 8000
)

// HeadService builds the Service through which workers and clients reach the head.
func (b Builder) HeadService() *corev1.Service {
	head := &b.Cluster.Spec.HeadGroupSpec
	custom := cmp.Or(head.HeadService.DeepCopy(), &corev1.Service{})
	service := &corev1.Service{
		ObjectMeta: b.owned(b.HeadServiceName(), overlay(custom.Labels, map[string]string{
			rayv1.LabelAppName:    cmp.Or(head.Template.Labels[rayv1.LabelAppName], rayv1.AppName),
			rayv1.LabelNodeType:   rayv1.NodeTypeHead,
			rayv1.LabelIdentifier: b.Cluster.Name + "-head",
		})),
		Spec: custom.Spec,
	}
	service.Annotations = overlay(custom.Annotations, b.Cluster.Spec.HeadServiceAnnotations)
	spec := &service.Spec
	spec.Selector = b.selector(rayv1.NodeTypeHead)
	spec.Type = cmp.Or(spec.Type, head.ServiceType, corev1.ServiceTypeClusterIP)
	internal := spec.Type == corev1.ServiceTypeClusterIP && len(spec.ExternalIPs) == 0
	spec.Ports = addPorts(addPorts(nil, spec.Ports...), b.headPorts(internal)...)
	if head.HeadService == nil && internal && !b.Config.HeadClusterIPService {
		spec.ClusterIP, spec.PublishNotReadyAddresses = corev1.ClusterIPNone, true
	}
	return service
}

// stableHeadService is the head Service again, under the name of the job or service that owns the cluster.
func (b Builder) stableHeadService(meta metav1.ObjectMeta) *corev1.Service {
	service := b.HeadService()
	service.ObjectMeta = meta
	service.Labels[rayv1.LabelNodeType], service.Labels[rayv1.LabelIdentifier] = rayv1.NodeTypeHead, strings.TrimSuffix(meta.Name, "-svc")
	// Fixed addresses and node ports are taken by the cluster's own Service.
	if service.Spec.ClusterIPs = nil; service.Spec.ClusterIP != corev1.ClusterIPNone {
		service.Spec.ClusterIP = ""
	}
	for i := range service.Spec.Ports {
		service.Spec.Ports[i].NodePort = 0
	}
	return service
}

// headPorts lists the ports that the head declares and Ray's usual ones. A Service that faces outwards
// gets the usual ones only if none is declared: a short list may be there to keep the GCS private.
func (b Builder) headPorts(internal bool) []corev1.ServicePort {
	head := rayspec.Head(&b.Cluster.Spec)
	var ports []corev1.ServicePort
	for _, declared := range head.RayContainer().Ports {
		name := cmp.Or(declared.Name, fmt.Sprintf("%d-port", declared.ContainerPort))
		ports = addPorts(ports, servicePort(name, declared.ContainerPort, declared.Protocol))
	}
	if len(ports) == 0 || internal {
		ports = addPorts(ports,
			servicePort("client", head.Port(rayspec.ClientPort), ""),
			servicePort(dashboardPortName, head.Port(rayspec.DashboardPort), ""),
			servicePort("gcs-server", head.Port(rayspec.GCSPort), ""),
			servicePort(servePortName, defaultServePort, ""),
		)
	}
	// Gateways refuse to send HTTP to a port that is marked as plain TCP.
	if rayspec.IngressOptions(&b.Cluster.Spec).Gateway != nil {
		for i := range ports {
			if ports[i].Name == dashboardPortName || ports[i].Port == head.Port(rayspec.DashboardPort) {
				ports[i].AppProtocol = new("http")
			}
		}
	}
	ports = addPorts(ports, servicePort(metricsPortName, head.Port(rayspec.MetricsPort), ""))
	slices.SortFunc(ports, func(a, b corev1.ServicePort) int { return strings.Compare(a.Name, b.Name) })
	return ports
}

func servicePort(name string, number int32, protocol corev1.Protocol) corev1.ServicePort {
	protocol = cmp.Or(protocol, corev1.ProtocolTCP)
	return corev1.ServicePort{Name: name, Port: number, Protocol: protocol, AppProtocol: new(strings.ToLower(string(protocol)))}
}

// addPorts appends the ports whose name and number are both still free, with their defaults filled in.
func addPorts(ports []corev1.ServicePort, more ...corev1.ServicePort) []corev1.ServicePort {
	for _, port := range more {
		port.Name = cmp.Or(port.Name, fmt.Sprintf("%d-port", port.Port))
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		port.TargetPort = cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
		if !slices.ContainsFunc(ports, func(p corev1.ServicePort) bool {
			return p.Name == port.Name || p.Port == port.Port && p.Protocol == port.Protocol
		}) {
			ports = append(ports, port)
		}
	}
	return ports
}

// ServeService builds the Service for Ray Serve on every node, or is nil if the cluster asks for none.
func (b Builder) ServeService() *corev1.Service {
	if b.Cluster.Annotations[rayv1.AnnotationEnableServeService] != "true" {
		return nil
	}
	return &corev1.Service{
		ObjectMeta: b.owned(b.Cluster.Name+"-serve-svc", map[string]string{
			rayv1.LabelOriginName: b.Cluster.Name,
			rayv1.LabelOriginKind: rayv1.KindRayCluster,
			rayv1.LabelServe:      b.Cluster.Name + "-serve",
		}),
		Spec: corev1.ServiceSpec{
			Type:     cmp.Or(b.Cluster.Spec.HeadGroupSpec.ServiceType, corev1.ServiceTypeClusterIP),
			Selector: map[string]string{rayv1.LabelCluster: b.Cluster.Name},
			Ports:    b.servePorts(nil),
		},
	}
}

// servePorts are the head's ports named serve or serve-*, each replaced by the user's of that name.
func (b Builder) servePorts(own []corev1.ServicePort) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for _, port := range b.headPorts(false) {
		if port.Name != servePortName && !strings.HasPrefix(port.Name, servePortName+"-") {
			continue
		}
		port.AppProtocol = nil // Gateways send no HTTP to a port that is marked as plain TCP
		if i := slices.IndexFunc(own, func(p corev1.ServicePort) bool { return p.Name == port.Name }); i >= 0 {
			target := port.TargetPort
			port = own[i]
			port.TargetPort = cmp.Or(port.TargetPort, target)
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

// WorkerService builds the headless Service of the workers, or is nil if nothing needs it.
func (b Builder) WorkerService() *corev1.Service {
	if b.Posture.Address == "" && !slices.ContainsFunc(rayspec.Workers(&b.Cluster.Spec), func(g rayspec.Group) bool { return g.Hosts() > 1 }) {
		return nil
	}
	return &corev1.Service{
		ObjectMeta: b.owned(b.WorkerServiceName(), map[string]string{rayv1.LabelHeadlessService: b.Cluster.Name}),
		Spec:       headless(b.selector(rayv1.NodeTypeWorker)),
	}
}

func headless(selector map[string]string) corev1.ServiceSpec {
	return corev1.ServiceSpec{
		Type: corev1.ServiceTypeClusterIP, ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true, Selector: selector,
	}
}
