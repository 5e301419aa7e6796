package raycluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func groupOf(pod *corev1.Pod) string { return pod.Labels[rayv1.LabelGroup] }

func nodeTypeOf(pod *corev1.Pod) string { return pod.Labels[rayv1.LabelNodeType] }

func isHead(pod *corev1.Pod) bool { return nodeTypeOf(pod) == rayv1.NodeTypeHead }

func terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// staying leaves out the pods that are being deleted.
func staying(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), terminating)
}

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func running(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }

func ready(pod *corev1.Pod) bool {
	return running(pod) && podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// dead reports whether Ray will never run in the pod again. A sidecar can keep such a pod Running.
func dead(pod *corev1.Pod, group rayspec.Group) bool {
	if ended(pod) {
		return true
	}
	if !running(pod) || pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
		return false
	}
	// A webhook may have put its own container first, and the template may have changed since.
	name := group.RayContainer().Name
	if !hasContainer(pod, name) {
		name = pod.Spec.Containers[0].Name
	}
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name == name && status.State.Terminated != nil
	})
}

func hasContainer(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func count(pods []*corev1.Pod, matches func(*corev1.Pod) bool) (n int32) {
	for _, pod := range pods {
		if matches(pod) {
			n++
		}
	}
	return n
}
