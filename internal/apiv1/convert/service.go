package convert

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

// templatesAnnotation has a service's Templates as they were when it took them. By it, an update tells the resources
// and tolerations that came from a template from those that somebody has added.
const templatesAnnotation = "heliostat.ray.io/compute-templates"

// ServiceObject makes a RayService, or gives the message's first Fault.
func ServiceObject(message *pb.RayService, inputs Inputs) (*rayv1.RayService, error) {
	b := &builder{Inputs: inputs}
	path := field.NewPath("service")
	if message == nil {
		b.refuse(path, "is missing: send the service")
		return nil, b.fault
	}

	service := &rayv1.RayService{ObjectMeta: b.metadata(path, message)}
	templates, _ := json.Marshal(inputs.Templates)
	service.Annotations[templatesAnnotation] = string(templates)
	service.Annotations[createdAnnotation] = b.timestamp()

	b.require(path.Child("serve_config_V2"), message.ServeConfig_V2, "give Serve's config as YAML")
	settings := clusterSettings{version: message.Version, serves: true}
	service.Spec = rayv1.RayServiceSpec{
		ServeConfigV2:                      message.ServeConfig_V2,
		RayClusterConfig:                   b.clusterSpec(path.Child("cluster_spec"), message.ClusterSpec, settings),
		ServiceUnhealthySecondThreshold:    unlessZero(max(message.ServiceUnhealthySecondThreshold, 0)),
		DeploymentUnhealthySecondThreshold: unlessZero(max(message.DeploymentUnhealthySecondThreshold, 0)),
	}
	return service, b.fault
}

// ServiceMessage describes a RayService, with the status of its active cluster. One that could not be decoded gets no
// cluster_spec.
func ServiceMessage(service *rayv1.RayService, events []corev1.Event) *pb.RayService {
	spec := &service.Spec
	message := &pb.RayService{
		Name:      service.Name,
		Namespace: service.Namespace,
		User:      service.Labels[userLabel],
		CreatedAt: timeMessage(&service.CreationTimestamp),
		DeleteAt:  timeMessage(service.DeletionTimestamp),

		Version:                            spec.RayClusterConfig.RayVersion,
		ServeConfig_V2:                     spec.ServeConfigV2,
		ServiceUnhealthySecondThreshold:    ptr.Deref(spec.ServiceUnhealthySecondThreshold, 0),
		DeploymentUnhealthySecondThreshold: ptr.Deref(spec.DeploymentUnhealthySecondThreshold, 0),
		RayServiceStatus:                   serviceStatusMessage(service, events),
	}
	if service.DecodeError == "" {
		message.ClusterSpec = clusterSpecMessage(&spec.RayClusterConfig)
	}
	return message
}

func serviceStatusMessage(service *rayv1.RayService, events []corev1.Event) *pb.RayServiceStatus {
	active := &service.Status.ActiveServiceStatus
	message := &pb.RayServiceStatus{
		RayClusterName:  active.RayClusterName,
		RayClusterState: string(active.RayClusterStatus.State),
		ServiceEndpoint: active.RayClusterStatus.Endpoints,
	}
	for _, name := range sortedKeys(active.ApplicationStatuses) {
		application := applicationMessage(name, active.ApplicationStatuses[name])
		message.ServeApplicationStatus = append(message.ServeApplicationStatus, application)
	}
	for i := range events {
		message.RayServiceEvents = append(message.RayServiceEvents, serviceEventMessage(service.Name, &events[i]))
	}
	return message
}

func applicationMessage(name string, application rayv1.ApplicationStatus) *pb.ServeApplicationStatus {
	message := &pb.ServeApplicationStatus{Name: name, Status: application.Status, Message: application.Message}
	for _, name := range sortedKeys(application.ServeDeploymentStatuses) {
		deployment := application.ServeDeploymentStatuses[name]
		message.ServeDeploymentStatus = append(message.ServeDeploymentStatus, &pb.ServeDeploymentStatus{
			DeploymentName: name,
			Status:         deployment.Status,
			Message:        deployment.Message,
		})
	}
	return message
}
