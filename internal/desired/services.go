package desired

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// HeadService builds the Service through which workers and clients reach the head.
func (b Builder) HeadService() *corev1.Service {
	service := b.requestedHeadService()
	if leavesFixedAddress(b.Cluster) {
		dropFixedAddress(service)
		turnInwards(service)
		service.Spec.Ports = addPorts(service.Spec.Ports, b.internalHeadPorts()...)
	}
	return service
}

// requestedHeadService is the head Service just as the spec asks for it.
func (b Builder) requestedHeadService() *corev1.Service {
	head := &b.Cluster.Spec.HeadGroupSpec
	custom := cmp.Or(head.HeadService.DeepCopy(), &corev1.Service{})
	labels := overlay(custom.Labels, map[string]string{
		rayv1.LabelAppName:    cmp.Or(head.Template.Labels[rayv1.LabelAppName], rayv1.AppName),
		rayv1.LabelNodeType:   rayv1.NodeTypeHead,
		rayv1.LabelIdentifier: identifier(b.Cluster.Name, rayv1.NodeTypeHead),
	})
	service := &corev1.Service{
		ObjectMeta: b.owned(b.HeadServiceName(), labels),
		Spec:       custom.Spec,
	}
	service.Annotations = overlay(custom.Annotations, b.Cluster.Spec.HeadServiceAnnotations)

	spec := &service.Spec
	spec.Selector = b.selector(rayv1.NodeTypeHead)
	spec.Type = cmp.Or(spec.Type, head.ServiceType, corev1.ServiceTypeClusterIP)

	internal := !facesOutwards(spec)
	spec.Ports = addPorts(nil, spec.Ports...)
	if internal {
		spec.Ports = addPorts(spec.Ports, b.internalHeadPorts()...)
	} else {
		spec.Ports = addPorts(spec.Ports, b.externalHeadPorts()...)
	}

	if internal && head.HeadService == nil && !b.Config.HeadClusterIPService {
		spec.ClusterIP = corev1.ClusterIPNone
		spec.PublishNotReadyAddresses = true
	}
	return service
}

// stableHeadService is the head Service again, under the name of the job that owns the cluster.
// It has no fixed address, which the cluster's own Service holds.
func (b Builder) stableHeadService(meta metav1.ObjectMeta) *corev1.Service {
	service := b.requestedHeadServiceAs(meta)
	dropFixedAddress(service)
	return service
}

func (b Builder) requestedHeadServiceAs(meta metav1.ObjectMeta) *corev1.Service {
	service := b.requestedHeadService()
	service.ObjectMeta = meta
	service.Labels[rayv1.LabelNodeType] = rayv1.NodeTypeHead
	service.Labels[rayv1.LabelIdentifier] = identifier(meta.Labels[rayv1.LabelOriginName], rayv1.NodeTypeHead)
	return service
}

// ServeService builds the Service for Ray Serve on every node, or is nil if the cluster asks for none.
func (b Builder) ServeService() *corev1.Service {
	if b.Cluster.Annotations[rayv1.AnnotationEnableServeService] != "true" {
		return nil
	}
	labels := originLabels(rayv1.KindRayCluster, b.Cluster.Name)
	labels[rayv1.LabelServe] = serveLabel(b.Cluster.Name)
	return &corev1.Service{
		ObjectMeta: b.owned(ServeServiceNameOf(b.Cluster.Name), labels),
		Spec: corev1.ServiceSpec{
			Type:     cmp.Or(b.Cluster.Spec.HeadGroupSpec.ServiceType, corev1.ServiceTypeClusterIP),
			Selector: map[string]string{rayv1.LabelCluster: b.Cluster.Name},
			Ports:    b.servePorts(&corev1.ServiceSpec{}),
		},
	}
}

// WorkerService builds the headless Service of the workers, or is nil if nothing needs it.
func (b Builder) WorkerService() *corev1.Service {
	workers := rayspec.Workers(&b.Cluster.Spec)
	needed := b.Posture.Address != "" || rayspec.InMesh(&b.Cluster.Spec) || slices.ContainsFunc(workers, b.IsMultiHost)
	if !needed {
		return nil
	}
	service := b.headlessService(b.WorkerServiceName(), rayv1.NodeTypeWorker)
	service.Labels[rayv1.LabelHeadlessService] = b.Cluster.Name
	service.Spec.Ports = b.meshPorts(workers...)
	return service
}

// headlessService gives the pods of one node type DNS names from their start.
func (b Builder) headlessService(name, nodeType string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: b.owned(name, map[string]string{}),
		Spec: corev1.ServiceSpec{
			Type:                     corev1.ServiceTypeClusterIP,
			ClusterIP:                corev1.ClusterIPNone,
			PublishNotReadyAddresses: true,
			Selector:                 b.selector(nodeType),
		},
	}
}
