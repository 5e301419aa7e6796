package raycluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// swap is the pods that an update will have deleted by its end, and those that must take their place. Pods that
// the cluster lacks already are left out, so a cluster that is larger than its quota can still be updated.
type swap struct {
	oldPods sets.Set[string]
	// newPods is a number for each group.
	newPods map[string]int
}

// swapOf gives the swap that a plan begins or goes on with: all pods, the head alone, or the outdated workers.
func (s *snapshot) swapOf(plan *podPlan) swap {
	replacesHead := slices.ContainsFunc(plan.deletions, func(d deletion) bool { return d.task == deleteHeadTask })
	switch {
	case !s.wantsRolling():
		return s.swapFor(func(*corev1.Pod) bool { return true })
	case replacesHead:
		return s.swapFor(podstate.IsHead)
	}
	return s.swapFor(func(pod *corev1.Pod) bool { return !podstate.IsHead(pod) && s.outdated(pod) })
}

func (s *snapshot) swapFor(goes func(*corev1.Pod) bool) swap {
	result := swap{oldPods: sets.New[string](), newPods: map[string]int{}}
	for _, pod := range s.pods {
		if goes(pod) || podstate.Terminating(pod) {
			result.oldPods.Insert(pod.Name)
		}
	}

	headless := len(podstate.Staying(s.headPods)) == 0
	if headless || slices.ContainsFunc(s.headPods, goes) {
		result.newPods[rayspec.Head(&s.cluster.Spec).Name] = 1
	}
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		going := 0
		replicas := s.replicas(group)
		for _, r := range replicas {
			if slices.ContainsFunc(r.pods, goes) {
				going++
			}
		}
		staying := len(replicas) - going
		_, size := s.replicaShape(group)
		result.newPods[group.Name] = min(going, max(s.replicasNeeded(group)-staying, 0)) * size
	}
	return result
}

// replicasNeeded is how many replicas of a group must fit. The autoscaler can make do with fewer than it has asked for.
func (s *snapshot) replicasNeeded(group rayspec.Group) int {
	wanted, size := s.replicaShape(group)
	if !rayspec.Autoscaling(&s.cluster.Spec) {
		return wanted
	}
	least, _ := group.Bounds()
	return min(wanted, max(least, 1)*group.Hosts()/size)
}
