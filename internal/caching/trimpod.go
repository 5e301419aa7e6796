package caching

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// maxGates is one of the bounds on what is kept of a template, which is copied into thousands of pods.
const maxGates = 8

func trimCachedPod(item any) (any, error) {
	if pod, ok := item.(*corev1.Pod); ok {
		return TrimPod(pod), nil
	}
	return item, nil
}

// TrimPod keeps only what the controllers read of a pod. Whatever a controller is to read must be added here,
// and must not be in unreadOfPod.
func TrimPod(pod *corev1.Pod) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: TrimPodMetadata(pod),
		Spec: corev1.PodSpec{
			RestartPolicy:      pod.Spec.RestartPolicy,
			NodeName:           pod.Spec.NodeName,
			ServiceAccountName: pod.Spec.ServiceAccountName,
			SchedulingGates:    trimGates(pod.Spec.SchedulingGates),
			Hostname:           pod.Spec.Hostname,
			Subdomain:          pod.Spec.Subdomain,
			Containers:         shareContainers(trimContainers(pod)),
			Overhead:           sumRequests(pod),
			Volumes:            trimVolumes(pod),
		},
		Status: corev1.PodStatus{
			Phase:                 pod.Status.Phase,
			Reason:                pod.Status.Reason,
			Message:               pod.Status.Message,
			StartTime:             pod.Status.StartTime,
			PodIP:                 pod.Status.PodIP,
			PodIPs:                pod.Status.PodIPs,
			Conditions:            trimConditions(pod),
			InitContainerStatuses: trimStatuses(pod.Status.InitContainerStatuses),
			ContainerStatuses:     trimStatuses(pod.Status.ContainerStatuses),
		},
	}
}

// TrimPodMetadata is the metadata that TrimPod keeps.
func TrimPodMetadata(pod *corev1.Pod) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:                       pod.Name,
		Namespace:                  pod.Namespace,
		UID:                        pod.UID,
		ResourceVersion:            pod.ResourceVersion,
		CreationTimestamp:          pod.CreationTimestamp,
		DeletionTimestamp:          pod.DeletionTimestamp,
		DeletionGracePeriodSeconds: pod.DeletionGracePeriodSeconds,
		Labels:                     pick(pod.Labels, podstate.LabelsRead),
		Annotations:                shareAnnotations(pick(pod.Annotations, podstate.AnnotationsRead)),
		OwnerReferences:            shareOwners(pod.OwnerReferences),
	}
}

// variablesRead are those that trimContainers looks for.
var variablesRead = []string{podstate.RayMarker, rayspec.EnvAuthMode}

// trimContainers keeps the names, and the mark of the Ray container. A pod that KubeRay made has no record of its
// posture, so its containers also keep the variable that tells whether they demand a token.
func trimContainers(pod *corev1.Pod) []corev1.Container {
	recordsPosture := pod.Annotations[rayv1.AnnotationPosture] != ""
	trimmed := make([]corev1.Container, len(pod.Spec.Containers))
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		trimmed[i].Name = container.Name
		if podstate.IsMarkedAsRay(*container) {
			trimmed[i].Env = []corev1.EnvVar{{Name: podstate.RayMarker}}
		}
		for _, variable := range container.Env {
			if variable.Name == rayspec.EnvAuthMode && !recordsPosture {
				trimmed[i].Env = append(trimmed[i].Env, variable)
			}
		}
	}
	return trimmed
}

// trimGates keeps enough gates to say what holds a pod.
func trimGates(gates []corev1.PodSchedulingGate) []corev1.PodSchedulingGate {
	return slices.Clone(gates[:min(len(gates), maxGates)])
}

// trimVolumes keeps the name of the certificate's Secret.
func trimVolumes(pod *corev1.Pod) []corev1.Volume {
	name := desired.MountedSecret(pod)
	if name == "" {
		return nil
	}
	source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: clip.Text(name, podstate.MaxValue)}}
	return []corev1.Volume{{Name: desired.TLSVolume, VolumeSource: source}}
}

func trimConditions(pod *corev1.Pod) []corev1.PodCondition {
	var trimmed []corev1.PodCondition
	for _, condition := range pod.Status.Conditions {
		if isRead(condition, pod) {
			trimmed = append(trimmed, condition)
		}
	}
	return trimmed
}

func isRead(condition corev1.PodCondition, pod *corev1.Pod) bool {
	switch condition.Type {
	case corev1.PodReady, corev1.DisruptionTarget:
		return true
	case corev1.PodScheduled:
		return condition.Status != corev1.ConditionTrue
	case corev1.ContainersReady:
		return !podstate.Ready(pod) // it then tells a lost node from a failing probe
	}
	return false
}

func trimStatuses(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	trimmed := make([]corev1.ContainerStatus, len(statuses))
	for i := range statuses {
		status := &statuses[i]
		trimmed[i] = corev1.ContainerStatus{
			Name:                 status.Name,
			Ready:                status.Ready,
			RestartCount:         status.RestartCount,
			State:                status.State,
			LastTerminationState: status.LastTerminationState,
		}
	}
	return trimmed
}

func pick(all map[string]string, keys []string) map[string]string {
	picked := map[string]string{}
	for _, key := range keys {
		if value, ok := all[key]; ok {
			picked[key] = clip.Text(value, podstate.MaxValue)
		}
	}
	return picked
}
