package raycluster

import (
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// A worker records the numOfHosts that it was made with. That tells a replica from before an edit, which is only
// outdated, from one that has lost a host. The spec hash cannot do it, since the hashes of existing specs must not move.

// findEarlierHosts gives, by pod name, the numOfHosts of the workers that were made with another than their group's.
func findEarlierHosts(cluster *rayv1.RayCluster, workers map[string][]*corev1.Pod) map[string]int {
	earlier := map[string]int{}
	unedited := runsAsSpecified(cluster)
	for _, group := range rayspec.Workers(&cluster.Spec) {
		if group.Hosts() == 0 {
			continue
		}
		evidence := gatherHostEvidence(workers[group.Name])
		evidence.inSpec = group.Hosts()
		evidence.unedited = unedited
		for _, pod := range workers[group.Name] {
			if hosts := evidence.hostsOf(pod); hosts != group.Hosts() {
				earlier[pod.Name] = hosts
			}
		}
	}
	return earlier
}

// runsAsSpecified reports whether the operator that wrote the status knew the present numOfHosts, and left no
// outdated pod.
func runsAsSpecified(cluster *rayv1.RayCluster) bool {
	status := &cluster.Status
	if meta.FindStatusCondition(status.Conditions, rayv1.ConditionPodsOutdated) != nil {
		return false
	}
	if status.ObservedGeneration == cluster.Generation {
		return true
	}

	// KubeRay sets no Ready condition, and lets observedGeneration go stale until a count changes.
	byKubeRay := meta.FindStatusCondition(status.Conditions, rayv1.ConditionReady) == nil
	wanted := 0
	for _, group := range rayspec.Workers(&cluster.Spec) {
		wanted += group.WantedPods()
	}
	return byKubeRay && status.DesiredWorkerReplicas == saturate(wanted)
}

// hostEvidence is what a group shows of the size of its replicas. Pods of KubeRay and of earlier releases have no record.
type hostEvidence struct {
	inSpec   int
	unedited bool
	// recorded is the record of any one host, by the replica's name.
	recorded map[string]int
	// largest is the size of the largest named replica that has no record.
	largest int
}

func gatherHostEvidence(pods []*corev1.Pod) hostEvidence {
	evidence := hostEvidence{recorded: map[string]int{}, largest: 2} // only a multi-host replica has a name
	named := those(pods, func(pod *corev1.Pod) bool { return replicaName(pod) != "" })
	for _, pod := range named {
		if hosts := recordedHosts(pod); hosts > 0 {
			evidence.recorded[replicaName(pod)] = hosts
		}
	}
	for _, pod := range named {
		index := labelIndex(pod, rayv1.LabelHostIndex)
		if evidence.recorded[replicaName(pod)] == 0 && index != math.MaxInt {
			evidence.largest = max(evidence.largest, index+1)
		}
	}
	return evidence
}

func (e hostEvidence) hostsOf(pod *corev1.Pod) int {
	name := replicaName(pod)
	switch {
	case recordedHosts(pod) > 0:
		return recordedHosts(pod)
	case e.recorded[name] > 0:
		return e.recorded[name]
	case e.unedited && name != "" && e.inSpec > 1:
		return max(e.inSpec, e.largest)
	case e.unedited:
		return e.inSpec // the last operator may have regrouped the pods after an edit
	case name != "":
		return e.largest
	case labelledAsSingle(pod):
		return 1
	}
	return e.inSpec
}

func replicaName(pod *corev1.Pod) string { return pod.Labels[rayv1.LabelReplicaName] }

// recordedHosts is 0 for a pod that has no record.
func recordedHosts(pod *corev1.Pod) int {
	hosts, err := strconv.Atoi(pod.Annotations[rayv1.AnnotationNumOfHosts])
	if err != nil {
		return 0
	}
	return max(hosts, 0)
}

func labelledAsSingle(pod *corev1.Pod) bool {
	return pod.Labels[rayv1.LabelReplicaIndex] != "" && replicaName(pod) == ""
}

// groupsHosts reports whether hosts are kept together in replicas. If not, numOfHosts only multiplies the pods.
func (s *snapshot) groupsHosts() bool {
	return s.builder.Config.Gates.Enabled(config.GateMultiHostIndexing)
}

// resized reports whether a worker's group has had its numOfHosts edited since the worker was made.
func (s *snapshot) resized(pod *corev1.Pod) bool {
	return s.earlierHosts[pod.Name] > 0 && s.groupsHosts()
}

// replicaSizeOf is the number of pods that a worker's replica should have.
func (s *snapshot) replicaSizeOf(pod *corev1.Pod, group rayspec.Group) int {
	if s.resized(pod) {
		return s.earlierHosts[pod.Name]
	}
	_, size := s.replicaShape(group)
	return size
}

// missingHostsRecord is the record to give a worker that lacks one, or 0. A single pod whose labels say as much
// gets none, so that an upgrade of the operator writes to few pods.
func (s *snapshot) missingHostsRecord(pod *corev1.Pod) int {
	if podstate.IsHead(pod) || recordedHosts(pod) > 0 || !s.groupsHosts() {
		return 0
	}
	groups := s.cluster.Spec.WorkerGroupSpecs
	i := slices.IndexFunc(groups, func(group rayv1.WorkerGroupSpec) bool { return group.GroupName == podstate.Group(pod) })
	switch {
	case i < 0:
		return 0
	case s.resized(pod):
		return s.earlierHosts[pod.Name]
	case groups[i].NumOfHosts == 1 && labelledAsSingle(pod):
		return 0
	}
	return int(groups[i].NumOfHosts)
}

// earlierReplicaSizes is for the builder's field of that name.
func (s *snapshot) earlierReplicaSizes() map[string][]int {
	if len(s.earlierHosts) == 0 {
		return nil
	}
	sizes := map[string][]int{}
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		if group.Hosts() == 0 {
			continue
		}
		for _, r := range s.replicas(group) {
			if s.resized(r.pods[0]) && len(r.pods) == r.size {
				sizes[group.Name] = append(sizes[group.Name], r.size)
			}
		}
		slices.Sort(sizes[group.Name])
	}
	return sizes
}

// replicasInSpareHosts is how many further replicas the autoscaler sees in those of an earlier, larger numOfHosts.
// It divides the pods that it sees by numOfHosts and writes that into replicas, so creating these would feed on itself.
// A rolling update needs one new replica for each old one all the same, and soon ends the confusion.
func (s state) replicasInSpareHosts(group rayspec.Group, kept []replica) int {
	if !rayspec.Autoscaling(&s.cluster.Spec) || s.rolls() {
		return 0
	}
	_, size := s.replicaShape(group)
	spare := 0
	for _, r := range kept {
		spare += max(r.size-size, 0)
	}
	return spare / size
}
