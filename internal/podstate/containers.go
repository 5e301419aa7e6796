package podstate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/cause"
)

// RayMarker is a variable that KubeRay and every release of Heliostat set on the Ray container, and on no other.
const RayMarker = "KUBERAY_GEN_RAY_START_CMD"

// RayContainer is the container of a live pod that runs Ray. In a template that is the first one, but a webhook,
// such as a mesh's, may have put its own before it. A pod with no containers gives an empty one.
func RayContainer(pod *corev1.Pod) *corev1.Container {
	if len(pod.Spec.Containers) == 0 {
		return &corev1.Container{}
	}
	at := slices.IndexFunc(pod.Spec.Containers, IsMarkedAsRay)
	return &pod.Spec.Containers[max(at, 0)]
}

// IsMarkedAsRay reports whether a live pod's container has RayMarker.
func IsMarkedAsRay(container corev1.Container) bool {
	return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == RayMarker })
}

// Exit is how the container of that name ended. It is nil if the container runs, or waits to.
func Exit(pod *corev1.Pod, name string) *corev1.ContainerStateTerminated {
	for i := range pod.Status.ContainerStatuses {
		if status := &pod.Status.ContainerStatuses[i]; status.Name == name {
			return status.State.Terminated
		}
	}
	return nil
}

// WorstFirst orders the statuses of a pod's containers by how badly each has failed, with Ray's first among equals.
// The kubelet orders them by name.
func WorstFirst(pod *corev1.Pod) []corev1.ContainerStatus {
	statuses := slices.Clone(pod.Status.ContainerStatuses)
	ray := RayContainer(pod).Name
	slices.SortStableFunc(statuses, func(a, b corev1.ContainerStatus) int {
		byFailure := cmp.Compare(failureRank(&b), failureRank(&a))
		switch {
		case byFailure != 0:
			return byFailure
		case a.Name == ray:
			return -1
		case b.Name == ray:
			return 1
		}
		return 0
	})
	return statuses
}

func failureRank(status *corev1.ContainerStatus) cause.Rank {
	if why := containerFailure(status); why != nil {
		return why.Rank
	}
	return cause.Starting
}
