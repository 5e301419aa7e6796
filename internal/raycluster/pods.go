package raycluster

import (
	"fmt"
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
	return podstate.Exit(pod, rayContainerName(pod, group)) != nil
}

// rayContainerName asks the template only about a pod that bears no mark, since the template may have changed.
func rayContainerName(pod *corev1.Pod, group rayspec.Group) string {
	live := podstate.RayContainer(pod)
	inTemplate := group.RayContainer().Name
	if !podstate.IsMarkedAsRay(*live) && podstate.HasContainer(pod, inTemplate) {
		return inTemplate
	}
	return live.Name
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
