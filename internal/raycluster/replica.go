package raycluster

import (
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// replica is pods that are created and removed together: one pod, or the hosts of a multi-host slice.
type replica struct {
	// name is empty unless the pods carry one.
	name  string
	index int
	// size is the number of pods that it should have, by the numOfHosts that it was made with.
	size int
	pods []*corev1.Pod
}

// replicaShape gives the number of replicas that a group should have and the size of each. Without
// the index labels, hosts cannot be told to belong together and each counts alone.
func (s *snapshot) replicaShape(group rayspec.Group) (wanted, size int) {
	if s.groupsHosts() {
		return group.WantedReplicas(), group.Hosts()
	}
	return group.WantedPods(), 1
}

// replicas sorts a group's pods into replicas. Hosts from before the replica label existed are
// counted off in order of age.
func (s *snapshot) replicas(group rayspec.Group) []replica {
	byName := map[string][]*corev1.Pod{}
	unnamedBySize := map[int][]*corev1.Pod{}
	for _, pod := range podstate.Staying(s.workers[group.Name]) {
		size := s.replicaSizeOf(pod, group)
		if name := replicaName(pod); size > 1 && name != "" {
			byName[name] = append(byName[name], pod)
		} else {
			unnamedBySize[size] = append(unnamedBySize[size], pod)
		}
	}

	var replicas []replica
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pods := byName[name]
		replicas = append(replicas, replicaOf(name, s.replicaSizeOf(pods[0], group), pods))
	}
	for _, size := range slices.Sorted(maps.Keys(unnamedBySize)) {
		unnamed := unnamedBySize[size]
		slices.SortStableFunc(unnamed, func(a, b *corev1.Pod) int {
			return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
		})
		for pods := range slices.Chunk(unnamed, max(size, 1)) {
			replicas = append(replicas, replicaOf("", size, pods))
		}
	}
	return replicas
}

func replicaOf(name string, size int, pods []*corev1.Pod) replica {
	return replica{name: name, index: labelIndex(pods[0], rayv1.LabelReplicaIndex), size: size, pods: pods}
}

// labelIndex reads an index label. A pod without one sorts last.
func labelIndex(pod *corev1.Pod, label string) int {
	if index, err := strconv.Atoi(pod.Labels[label]); err == nil {
		return index
	}
	return math.MaxInt
}

func (r replica) missingHosts() []int {
	present := sets.New[int]()
	for _, pod := range r.pods {
		present.Insert(labelIndex(pod, rayv1.LabelHostIndex))
	}
	var missing []int
	for host := range r.size {
		if !present.Has(host) {
			missing = append(missing, host)
		}
	}
	return missing
}

// progress is how near a pod is to doing work. Scaling down takes the least advanced first.
type progress int

const (
	progressNone progress = iota
	progressUnscheduled
	progressScheduled
	progressRunning
	progressReady
)

// progress of a replica is that of its least advanced host.
func (r replica) progress(group rayspec.Group) progress {
	if len(r.pods) < r.size {
		return progressNone
	}
	least := progressReady
	for _, pod := range r.pods {
		least = min(least, progressOf(pod, group))
	}
	return least
}

func progressOf(pod *corev1.Pod, group rayspec.Group) progress {
	switch {
	case dead(pod, group):
		return progressNone
	case podstate.Ready(pod):
		return progressReady
	case podstate.Running(pod):
		return progressRunning
	case pod.Spec.NodeName != "":
		return progressScheduled
	}
	return progressUnscheduled
}

// stillUnfinished leaves out the replicas that have become whole, are gone, or are of an earlier numOfHosts.
// A host that such a replica lacks from then on takes the others with it.
func (s *snapshot) stillUnfinished(unfinished sets.Set[string]) sets.Set[string] {
	if len(unfinished) == 0 {
		return unfinished
	}
	partial := sets.New[string]()
	for _, group := range s.validWorkerGroups() {
		for _, r := range s.replicas(group) {
			if len(r.pods) < r.size && !s.resized(r.pods[0]) {
				partial.Insert(r.name)
			}
		}
	}
	return unfinished.Intersection(partial)
}
