package podstate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// OOMKill is the end of a Ray container for want of memory. Its pod may since have been restarted, or replaced.
type OOMKill struct {
	Pod   string
	Group string
	// Limit is the container's, or empty if it has none.
	Limit string
	Time  time.Time
}

func (k OOMKill) String() string {
	if k.Limit == "" {
		return fmt.Sprintf("pod %s was OOMKilled, with no memory limit, because its node ran out", k.Pod)
	}
	return fmt.Sprintf("pod %s was OOMKilled at its memory limit of %s", k.Pod, k.Limit)
}

// OOMKills lists those that some of a cluster's pods show, and those that its status remembers of replaced pods.
func OOMKills(cluster *rayv1.RayCluster, pods []*corev1.Pod) []OOMKill {
	replaced := map[string]*rayv1.PodFailure{rayv1.HeadGroupName: cluster.Status.Head.LastFailure}
	for _, group := range cluster.Status.WorkerGroups {
		replaced[group.GroupName] = group.LastFailure
	}

	var kills []OOMKill
	for _, group := range rayspec.Groups(&cluster.Spec) {
		// The operator's cache keeps no limits, so the spec's stands in.
		limit := MemoryLimit(group.RayContainer())
		for _, pod := range pods {
			if exit := LastRayExit(pod); exit != nil && exit.Reason == reasons.OOMKilled && Group(pod) == group.Name {
				ownLimit := cmp.Or(MemoryLimit(RayContainer(pod)), limit)
				kills = append(kills, OOMKill{Pod: pod.Name, Group: group.Name, Limit: ownLimit, Time: exit.FinishedAt.Time})
			}
		}
		if failure := replaced[group.Name]; failure != nil && failure.Reason == reasons.OOMKilled {
			// A failure's message starts with "pod NAME:".
			name, _, _ := strings.Cut(strings.TrimPrefix(failure.Message, "pod "), ":")
			kills = append(kills, OOMKill{Pod: name, Group: group.Name, Limit: limit, Time: failure.Time.Time})
		}
	}
	return kills
}

// Explains reports whether the kill can account for a failure at some time. Ray takes a while to give a node up.
func (k OOMKill) Explains(failed time.Time) bool {
	const (
		longestNotice = 3 * time.Minute
		longestReport = 15 * time.Second
	)
	return failed.After(k.Time.Add(-longestReport)) && failed.Before(k.Time.Add(longestNotice))
}

// MemoryLimit is empty if the container has none.
func MemoryLimit(container *corev1.Container) string {
	if limit := container.Resources.Limits.Memory(); !limit.IsZero() {
		return limit.String()
	}
	return ""
}

// RayStatus is the status of a pod's Ray container. It is empty until the kubelet has reported one.
func RayStatus(pod *corev1.Pod) corev1.ContainerStatus {
	name := RayContainer(pod).Name
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// LastRayExit is how a pod's Ray container last ended, even if it runs again. It is nil if it never has.
func LastRayExit(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	status := RayStatus(pod)
	return cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
}
