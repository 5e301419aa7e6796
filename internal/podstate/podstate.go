// Package podstate reads the state of a Ray pod, and says why it is not ready. The controllers, the doctor
// and the plugin all use its words.
package podstate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Group is the name of the pod's group.
func Group(pod *corev1.Pod) string { return pod.Labels[rayv1.LabelGroup] }

// NodeType is "head" or "worker".
func NodeType(pod *corev1.Pod) string { return pod.Labels[rayv1.LabelNodeType] }

// IsHead reports whether the pod is labelled as a head.
func IsHead(pod *corev1.Pod) bool { return NodeType(pod) == rayv1.NodeTypeHead }

// Terminating reports whether the pod is being deleted.
func Terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// Staying leaves out the pods that are being deleted. It returns a slice of its own.
func Staying(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), Terminating)
}

// Ended reports whether all of the pod's containers have stopped for good.
func Ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// Running reports whether the pod is in the phase Running.
func Running(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }

// Ready reports whether the pod runs and passes its probes.
func Ready(pod *corev1.Pod) bool {
	return Running(pod) && Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// Condition is empty if the pod has none of that type.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// HasContainer reports whether the pod has a container of that name, other than an init container.
func HasContainer(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
}
