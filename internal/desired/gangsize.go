package desired

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// gangSize counts the members and what they request, with every init container and sidecar.
func (b Builder) gangSize() (int64, corev1.ResourceList) {
	var members int64
	total := corev1.ResourceList{}
	for _, group := range b.sizedGroups() {
		count := int64(b.gangMembers(group))
		if count > 0 {
			members += count
			addTimes(total, PodRequests(b.soloPod(group, Slot{})), count)
		}
	}
	return min(members, math.MaxInt32), total
}

// gangMembers is how many of a group's pods must start together. The autoscaler adds its own one by one.
// Running replicas of an earlier, smaller numOfHosts count as they are, or no replacement could be scheduled.
func (b Builder) gangMembers(group rayspec.Group) int {
	replicas := group.WantedReplicas()
	if !group.IsHead() && !group.Suspended() && rayspec.Autoscaling(&b.Cluster.Spec) {
		least, _ := group.Bounds()
		replicas = max(least, 0)
	}
	return min(b.podsIn(group, replicas), replicas*group.Hosts())
}

// sizedGroups leaves out a group that no pod can be built for.
func (b Builder) sizedGroups() []rayspec.Group {
	var groups []rayspec.Group
	for _, group := range rayspec.Groups(&b.Cluster.Spec) {
		if len(group.Template.Spec.Containers) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func addTimes(total, each corev1.ResourceList, times int64) {
	for name, quantity := range each {
		quantity = quantity.DeepCopy()
		quantity.Mul(times)
		quantity.Add(total[name])
		total[name] = quantity
	}
}

// PodRequests is what the scheduler will see, once the API server has let limits stand in for missing requests.
func PodRequests(pod *corev1.Pod) corev1.ResourceList {
	defaulted := *pod
	defaulted.Spec.InitContainers = withDefaultRequests(pod.Spec.InitContainers)
	defaulted.Spec.Containers = withDefaultRequests(pod.Spec.Containers)
	return resourcehelper.PodRequests(&defaulted, resourcehelper.PodResourcesOptions{})
}

func withDefaultRequests(containers []corev1.Container) []corev1.Container {
	containers = slices.Clone(containers)
	for i := range containers {
		resources := &containers[i].Resources
		resources.Requests = overlay(resources.Limits, resources.Requests)
	}
	return containers
}
