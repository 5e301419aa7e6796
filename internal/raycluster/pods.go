package raycluster

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// dead reports whether Ray will never run in the pod again. A sidecar can keep such a pod Running.
func dead(pod *corev1.Pod, group rayspec.Group) bool {
	if podstate.Ended(pod) {
		return true
	}
	if !podstate.Running(pod) || pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
		return false
	}
	// A webhook may have put its own container first, and the template may have changed since.
	name := group.RayContainer().Name
	if !podstate.HasContainer(pod, name) {
		name = pod.Spec.Containers[0].Name
	}
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name == name && status.State.Terminated != nil
	})
}

func notReady(pod *corev1.Pod) bool { return !podstate.Ready(pod) }

// those gives the pods that match, in a slice of its own.
func those(pods []*corev1.Pod, matches func(*corev1.Pod) bool) []*corev1.Pod {
	var matching []*corev1.Pod
	for _, pod := range pods {
		if matches(pod) {
			matching = append(matching, pod)
		}
	}
	return matching
}

func count(pods []*corev1.Pod, matches func(*corev1.Pod) bool) int32 {
	var n int32
	for _, pod := range pods {
		if matches(pod) {
			n++
		}
	}
	return n
}

// describePods names the first few.
func describePods(pods []*corev1.Pod) string {
	const shown = 3
	var names []string
	for _, pod := range pods[:min(len(pods), shown)] {
		names = append(names, pod.Name)
	}
	list := strings.Join(names, ", ")
	switch {
	case len(pods) == 1:
		return "pod " + list
	case len(pods) > shown:
		return fmt.Sprintf("pods %s and %d more", list, len(pods)-shown)
	}
	return "pods " + list
}
