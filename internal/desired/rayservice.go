package desired

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// ServiceBuilder builds the objects of a RayService, whose spec must have passed validation.
type ServiceBuilder struct {
	Service *rayv1.RayService
	Config  *config.Config
}

//go:embed disconnect.py
var disconnectSource string

// DisconnectRequest is the body that submits the job that sends a replaced cluster's keep-alive clients away.
func DisconnectRequest() string {
	text, _ := json.Marshal(rayspec.Submission{
		Entrypoint: rayPython + " -c " + shellQuote(withoutComments(disconnectSource)),
		ID:         new("heliostat-close-connections"), // a fixed id makes the job run once
	})
	return string(text)
}

func (s ServiceBuilder) owned(name string) metav1.ObjectMeta {
	return childOf(s.Service, rayv1.KindRayService, name)
}

// Cluster builds a cluster from rayClusterConfig.
func (s ServiceBuilder) Cluster(name string) *rayv1.RayCluster {
	cluster := &rayv1.RayCluster{
		ObjectMeta: s.owned(name),
		Spec:       *s.Service.Spec.RayClusterConfig.DeepCopy(),
	}
	cluster.Labels = overlay(s.Service.Labels, originLabels(rayv1.KindRayService, s.Service.Name))
	cluster.Annotations = inheritable(s.Service.Annotations)
	if seconds := rayspec.WorkerDrainSeconds(&s.Service.Spec); seconds > 0 {
		cluster.Annotations[rayv1.AnnotationServeDrain] = strconv.Itoa(int(seconds))
	}

	completeForAutoscaler(&cluster.Spec)

	// The service replaces clusters whole, so nothing else may restart their pods.
	cluster.Spec.UpgradeStrategy = nil
	strategy := rayspec.ServiceUpgrade(&s.Service.Spec, s.Config)
	if tls := cluster.Spec.TLSOptions; tls != nil && strategy != rayv1.ServiceUpgradeNone {
		tls.RestartBeforeExpiry = false
	}
	if strategy == rayv1.ServiceUpgradeIncremental {
		delete(cluster.Annotations, rayv1.AnnotationEnableServeService) // ClusterServeService has that name
	}
	return cluster
}

// NewCluster is Cluster with the annotations that a cluster gets only when it is created.
func (s ServiceBuilder) NewCluster(name string) *rayv1.RayCluster {
	serveConfig, _ := rayspec.ServeConfig(&s.Service.Spec) // the validator has read it
	cluster := s.Cluster(name)
	cluster.Annotations[rayv1.AnnotationProxyLocation] = rayspec.ProxyLocation(serveConfig)
	cluster.Annotations[rayv1.AnnotationServePorts] = rayspec.WantedServePorts(&s.Service.Spec).String()
	cluster.Annotations[rayv1.AnnotationStableAddress] = "true"
	return cluster
}

// HeadService builds the service's stable name for the head of the cluster that serves. It takes a fixed address
// once neither that cluster nor any of the service's others holds one.
func (s ServiceBuilder) HeadService(cluster *rayv1.RayCluster, others ...*rayv1.RayCluster) *corev1.Service {
	b := Builder{Cluster: cluster, Config: s.Config}
	service := b.requestedHeadServiceAs(s.owned(HeadServiceNameOf(s.Service.Name)))
	service.Annotations = b.requestedHeadService().Annotations
	if HoldsFixedAddress(cluster) || slices.ContainsFunc(others, HoldsFixedAddress) {
		dropFixedAddress(service)
	}
	return service
}

// ServeService builds the Service that takes requests, and leads them to the cluster that serves.
func (s ServiceBuilder) ServeService(cluster *rayv1.RayCluster) *corev1.Service {
	own := cmp.Or(s.Service.Spec.ServeService.DeepCopy(), &corev1.Service{})
	service := &corev1.Service{
		ObjectMeta: s.owned(cmp.Or(own.Name, ServeServiceNameOf(s.Service.Name))),
		Spec:       own.Spec,
	}
	service.Labels = overlay(own.Labels, service.Labels)
	service.Labels[rayv1.LabelServe] = serveLabel(s.Service.Name)
	service.Annotations = own.Annotations
	return s.leadTo(cluster, service)
}

// ClusterServeService builds one backend of an incremental upgrade's route. It goes with its cluster, and lacks the
// cluster's label so that the RayCluster controller leaves it alone.
func (s ServiceBuilder) ClusterServeService(cluster *rayv1.RayCluster) *corev1.Service {
	labels := originLabels(rayv1.KindRayService, cluster.Name)
	labels[rayv1.LabelCreatedBy] = rayv1.CreatedBy
	labels[rayv1.LabelServe] = serveLabel(cluster.Name)
	meta := metav1.ObjectMeta{
		Name:            ServeServiceNameOf(cluster.Name),
		Namespace:       cluster.Namespace,
		Labels:          labels,
		OwnerReferences: controlledBy(cluster, rayv1.KindRayCluster),
	}
	return s.leadTo(cluster, &corev1.Service{ObjectMeta: meta})
}

func (s ServiceBuilder) leadTo(cluster *rayv1.RayCluster, service *corev1.Service) *corev1.Service {
	service.Spec.Selector = map[string]string{rayv1.LabelCluster: cluster.Name, rayv1.LabelServe: "true"}
	service.Spec.Type = cmp.Or(service.Spec.Type, cluster.Spec.HeadGroupSpec.ServiceType, corev1.ServiceTypeClusterIP)
	service.Spec.Ports = Builder{Cluster: cluster, Config: s.Config}.servePorts(&service.Spec)
	return service
}
