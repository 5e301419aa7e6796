package convert

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/desired"
)

const (
	submitterCPU    = "1"
	submitterMemory = "1Gi"
)

// JobObject makes a RayJob, or gives the message's first Fault. A job that selects a cluster has its cluster_spec ignored.
func JobObject(message *pb.RayJob, inputs Inputs) (*rayv1.RayJob, error) {
	b := &builder{Inputs: inputs}
	path := field.NewPath("job")
	if message == nil {
		b.refuse(path, "is missing: send the job")
		return nil, b.fault
	}

	job := &rayv1.RayJob{ObjectMeta: b.metadata(path, message)}
	job.Labels[clusterNameLabel] = message.Name
	for key, value := range message.Metadata {
		if isAnnotationKey(key) {
			job.Annotations[key] = value
		}
	}

	job.Spec = rayv1.RayJobSpec{
		Entrypoint:               message.Entrypoint,
		Metadata:                 maps.Clone(message.Metadata),
		RuntimeEnvYAML:           message.RuntimeEnv,
		JobID:                    message.JobId,
		ShutdownAfterJobFinishes: message.ShutdownAfterJobFinishes,
		TTLSecondsAfterFinished:  message.TtlSecondsAfterFinished,
		ActiveDeadlineSeconds:    unlessZero(max(message.ActiveDeadlineSeconds, 0)),
		ClusterSelector:          maps.Clone(message.ClusterSelector),
		EntrypointNumCpus:        b.amount(path.Child("entrypointNumCpus"), message.EntrypointNumCpus),
		EntrypointNumGpus:        b.amount(path.Child("entrypointNumGpus"), message.EntrypointNumGpus),
		EntrypointResources:      message.EntrypointResources,
	}
	if len(message.ClusterSelector) == 0 {
		settings := clusterSettings{version: message.Version}
		job.Spec.RayClusterSpec = new(b.clusterSpec(path.Child("cluster_spec"), message.ClusterSpec, settings))
	}
	if message.JobSubmitter != nil {
		job.Spec.SubmitterPodTemplate = b.submitter(path.Child("jobSubmitter"), message.JobSubmitter)
	}
	return job, b.fault
}

func (b *builder) submitter(path *field.Path, message *pb.RayJobSubmitter) *corev1.PodTemplateSpec {
	container := corev1.Container{
		Name:      desired.SubmitterContainerName,
		Image:     message.Image,
		Resources: b.size(path, cmp.Or(message.Cpu, submitterCPU), cmp.Or(message.Memory, submitterMemory)),
	}
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{container},
	}}
}

// JobMessage describes a RayJob.
func JobMessage(job *rayv1.RayJob) *pb.RayJob {
	spec := &job.Spec
	message := &pb.RayJob{
		Name:      job.Name,
		Namespace: job.Namespace,
		User:      job.Labels[userLabel],
		CreatedAt: timeMessage(&job.CreationTimestamp),
		DeleteAt:  timeMessage(job.DeletionTimestamp),

		Entrypoint:               spec.Entrypoint,
		Metadata:                 spec.Metadata,
		RuntimeEnv:               spec.RuntimeEnvYAML,
		ShutdownAfterJobFinishes: spec.ShutdownAfterJobFinishes,
		TtlSecondsAfterFinished:  spec.TTLSecondsAfterFinished,
		ActiveDeadlineSeconds:    ptr.Deref(spec.ActiveDeadlineSeconds, 0),
		ClusterSelector:          spec.ClusterSelector,
		EntrypointNumCpus:        float32(spec.EntrypointNumCpus),
		EntrypointNumGpus:        float32(spec.EntrypointNumGpus),
		EntrypointResources:      spec.EntrypointResources,
		JobSubmitter:             submitterMessage(spec.SubmitterPodTemplate),

		JobId:               cmp.Or(job.Status.JobID, spec.JobID),
		JobStatus:           string(job.Status.JobStatus),
		JobDeploymentStatus: string(job.Status.JobDeploymentStatus),
		Message:             job.Status.Message,
		StartTime:           timeMessage(job.Status.StartTime),
		EndTime:             timeMessage(job.Status.EndTime),
		RayClusterName:      job.Status.RayClusterName,
	}
	if spec.RayClusterSpec != nil {
		message.Version = spec.RayClusterSpec.RayVersion
		message.ClusterSpec = clusterSpecMessage(spec.RayClusterSpec)
	}
	return message
}

// submitterMessage leaves the default size out.
func submitterMessage(pod *corev1.PodTemplateSpec) *pb.RayJobSubmitter {
	if pod == nil || len(pod.Spec.Containers) == 0 {
		return nil
	}

	container := &pod.Spec.Containers[0]
	message := &pb.RayJobSubmitter{Image: container.Image}
	if cpu := quantityText(container.Resources.Limits, corev1.ResourceCPU); cpu != submitterCPU {
		message.Cpu = cpu
	}
	if memory := quantityText(container.Resources.Limits, corev1.ResourceMemory); memory != submitterMemory {
		message.Memory = memory
	}
	return message
}
