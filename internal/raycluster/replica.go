package raycluster

import (
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// replica is pods that are created and removed together: one pod, or the hosts of a multi-host slice.
type replica struct {
	// name is empty unless the pods carry one.
	name  string
	index int
	// size is the number of pods that it should have.
	size int
	pods []*corev1.Pod
}

// replicaShape gives the number of replicas that a group should have and the size of each. Without
// the index labels, hosts cannot be told to belong together and each counts alone.
func (s *snapshot) replicaShape(group rayspec.Group) (wanted, size int) {
	if s.build.Config.Gates.Enabled(config.GateMultiHostIndexing) {
		return group.WantedReplicas(), group.Hosts()
	}
	return group.WantedPods(), 1
}

// replicas sorts a group's pods into replicas. Hosts from before the replica label existed are
// counted off in order of age.
func (s *snapshot) replicas(group rayspec.Group) []replica {
	_, size := s.replicaShape(group)
	var unnamed []*corev1.Pod
	byName := map[string][]*corev1.Pod{}
	for _, pod := range staying(s.workers[group.Name]) {
		if name := pod.Labels[rayv1.LabelReplicaName]; size > 1 && name != "" {
			byName[name] = append(byName[name], pod)
		} else {
			unnamed = append(unnamed, pod)
		}
	}
	var replicas []replica
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		replicas = append(replicas, replica{name, labelIndex(byName[name][0], rayv1.LabelReplicaIndex), size, byName[name]})
	}
	slices.SortStableFunc(unnamed, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for pods := range slices.Chunk(unnamed, size) {
		replicas = append(replicas, replica{"", labelIndex(pods[0], rayv1.LabelReplicaIndex), size, pods})
	}
	return replicas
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
	least := progressReady
	for _, pod := range r.pods {
		switch {
		case len(r.pods) < r.size || dead(pod, group):
			return progressNone
		case ready(pod):
		case running(pod):
			least = min(least, progressRunning)
		case pod.Spec.NodeName != "":
			least = min(least, progressScheduled)
		default:
			least = min(least, progressUnscheduled)
		}
	}
	return least
}

// forgetFinishedReplicas ends the exception for a replica that has become whole, or is gone. A host
// that it loses from then on takes the others with it.
func (s *snapshot) forgetFinishedReplicas() {
	if len(s.unfinished) == 0 {
		return
	}
	partial := sets.New[string]()
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		if s.verdict.Faults.Under(group.Path) {
			continue
		}
		for _, replica := range s.replicas(group) {
			if len(replica.pods) < replica.size {
				partial.Insert(replica.name)
			}
		}
	}
	maps.DeleteFunc(s.unfinished, func(name string, _ sets.Empty) bool { return !partial.Has(name) })
}
