package convert

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (b *builder) clusterSpec(path *field.Path, message *pb.ClusterSpec, cluster clusterSettings) rayv1.RayClusterSpec {
	if message == nil {
		b.refuse(path, "is missing: describe the cluster")
		return rayv1.RayClusterSpec{}
	}

	spec := rayv1.RayClusterSpec{
		RayVersion:              cluster.version,
		HeadGroupSpec:           b.head(path.Child("head_group_spec"), message.HeadGroupSpec, cluster),
		HeadServiceAnnotations:  maps.Clone(message.HeadServiceAnnotations),
		EnableInTreeAutoscaling: unlessZero(message.EnableInTreeAutoscaling),
	}
	// An update merges groups by name, so the validator would not see that one is repeated.
	taken := map[string]bool{}
	for i, worker := range message.WorkerGroupSpec {
		path := path.Child("worker_group_spec").Index(i)
		if taken[worker.GroupName] {
			b.refuse(path.Child("group_name"), "%s is the name of another group: give each its own", quote(worker.GroupName))
		}
		taken[worker.GroupName] = true

		group := b.worker(path, worker, cluster)
		group.MinReplicas = new(leastWorkers(worker, message.EnableInTreeAutoscaling))
		spec.WorkerGroupSpecs = append(spec.WorkerGroupSpecs, group)
	}
	if message.EnableInTreeAutoscaling && message.AutoscalerOptions != nil {
		spec.AutoscalerOptions = b.autoscaler(path.Child("autoscalerOptions"), message.AutoscalerOptions)
	}
	return spec
}

func (b *builder) head(path *field.Path, message *pb.HeadGroupSpec, cluster clusterSettings) rayv1.HeadGroupSpec {
	if message == nil {
		b.refuse(path, "is missing: describe the head")
		return rayv1.HeadGroupSpec{}
	}

	ray := corev1.Container{Name: headContainer, Env: headVariables(), Ports: headPorts(message, cluster.serves)}
	head := rayv1.HeadGroupSpec{
		Template:       b.pod(path, message, cluster, ray),
		RayStartParams: maps.Clone(message.RayStartParams),
		ServiceType:    corev1.ServiceType(message.ServiceType),
		EnableIngress:  unlessZero(message.EnableIngress),
	}
	if len(message.RayStartParams) == 0 {
		b.refuse(path.Child("ray_start_params"), `is empty: give at least {"dashboard-host": "0.0.0.0"}`)
	}
	return head
}

// headPorts has the names that become the keys of service_endpoint. Their numbers follow the start parameters.
func headPorts(message *pb.HeadGroupSpec, serves bool) []corev1.ContainerPort {
	head := rayspec.Head(&rayv1.RayClusterSpec{HeadGroupSpec: rayv1.HeadGroupSpec{RayStartParams: message.RayStartParams}})
	ports := []corev1.ContainerPort{
		{Name: "redis", ContainerPort: head.Port(rayspec.GCSPort)},
		{Name: "head", ContainerPort: head.Port(rayspec.ClientPort)},
		{Name: "dashboard", ContainerPort: head.Port(rayspec.DashboardPort)},
		{Name: "metrics", ContainerPort: head.Port(rayspec.MetricsPort)},
	}
	if serves {
		ports = append(ports,
			corev1.ContainerPort{Name: "dashboard-agent", ContainerPort: head.Port(rayspec.AgentPort)},
			corev1.ContainerPort{Name: rayspec.ServePortName, ContainerPort: rayspec.DefaultServePort})
	}
	return ports
}

func (b *builder) worker(path *field.Path, message *pb.WorkerGroupSpec, cluster clusterSettings) rayv1.WorkerGroupSpec {
	b.require(path.Child("group_name"), message.GroupName, "give the group a name")
	b.notNegative(path.Child("replicas"), message.Replicas)
	if message.MaxReplicas <= 0 {
		b.refuse(path.Child("max_replicas"), "is %d: use 1 or more", message.MaxReplicas)
	}
	if message.GetMinReplicas() > message.MaxReplicas {
		b.refuse(path.Child("min_replicas"), "is above max_replicas: lower it to %d, or raise that", message.MaxReplicas)
	}

	stop := &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/bin/sh", "-c", "ray stop"}}}
	ray := corev1.Container{
		Name:      workerContainer,
		Env:       workerVariables(),
		Ports:     []corev1.ContainerPort{{ContainerPort: 80}},
		Lifecycle: &corev1.Lifecycle{PreStop: stop},
	}
	return rayv1.WorkerGroupSpec{
		GroupName:      message.GroupName,
		Template:       b.pod(path, message, cluster, ray),
		RayStartParams: maps.Clone(message.RayStartParams),
		Replicas:       new(message.Replicas),
		MaxReplicas:    new(message.MaxReplicas),
		NumOfHosts:     1,
	}
}

// leastWorkers takes a min_replicas of 0 for "as many as replicas", unless it was clearly meant.
func leastWorkers(message *pb.WorkerGroupSpec, autoscales bool) int32 {
	mayShrinkToNone := autoscales && message.MinReplicas != nil
	if message.GetMinReplicas() != 0 || mayShrinkToNone {
		return message.GetMinReplicas()
	}
	return min(message.Replicas, message.MaxReplicas)
}

func clusterSpecMessage(spec *rayv1.RayClusterSpec) *pb.ClusterSpec {
	message := &pb.ClusterSpec{
		HeadGroupSpec:           headMessage(&spec.HeadGroupSpec),
		HeadServiceAnnotations:  spec.HeadServiceAnnotations,
		EnableInTreeAutoscaling: rayspec.Autoscaling(spec),
	}
	for i := range spec.WorkerGroupSpecs {
		worker := workerMessage(&spec.WorkerGroupSpecs[i], message.EnableInTreeAutoscaling)
		message.WorkerGroupSpec = append(message.WorkerGroupSpec, worker)
	}
	if message.EnableInTreeAutoscaling && spec.AutoscalerOptions != nil {
		message.AutoscalerOptions = autoscalerMessage(spec.AutoscalerOptions, spec.HeadGroupSpec.Template.Spec.Volumes)
	}
	return message
}

func headMessage(head *rayv1.HeadGroupSpec) *pb.HeadGroupSpec {
	pod := podMessage(&head.Template, headContainer, hiddenOnHead)
	return &pb.HeadGroupSpec{
		ServiceType:     string(head.ServiceType),
		EnableIngress:   ptr.Deref(head.EnableIngress, false),
		RayStartParams:  head.RayStartParams,
		ComputeTemplate: pod.ComputeTemplate,
		Image:           pod.Image,
		ImagePullPolicy: pod.ImagePullPolicy,
		ImagePullSecret: pod.ImagePullSecret,
		ServiceAccount:  pod.ServiceAccount,
		Volumes:         pod.Volumes,
		Environment:     pod.Environment,
		Annotations:     pod.Annotations,
		Labels:          pod.Labels,
		SecurityContext: pod.SecurityContext,
	}
}

func workerMessage(worker *rayv1.WorkerGroupSpec, autoscales bool) *pb.WorkerGroupSpec {
	message := podMessage(&worker.Template, workerContainer, hiddenOnWorker)
	message.GroupName = worker.GroupName
	message.RayStartParams = worker.RayStartParams
	message.Replicas = ptr.Deref(worker.Replicas, 0)
	message.MaxReplicas = ptr.Deref(worker.MaxReplicas, 0)

	// A 0 is spelt out only where a message without it would mean something else.
	least := ptr.Deref(worker.MinReplicas, 0)
	if least != 0 || (autoscales && message.Replicas > 0) {
		message.MinReplicas = &least
	}
	return message
}
