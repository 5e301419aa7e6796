package raycluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var (
	restampTask = task{verb: apply.Update, kind: kindAnyPod}
	// trialTask is the dry run of the new pods that comes before outdated ones are deleted.
	trialTask = task{apply.Create, kindAnyPod, "trial"}
)

func stamped(pod *corev1.Pod) bool {
	return pod.Annotations[rayv1.AnnotationHashVersion] == desired.HashVersion && pod.Annotations[rayv1.AnnotationSpecHash] != ""
}

// adopting reports whether another operator managed the cluster last. No stamp can be trusted then.
func (s *snapshot) adopting() bool {
	return slices.ContainsFunc(s.heads, func(head *corev1.Pod) bool { return !terminating(head) && !stamped(head) })
}

// mismatched reports whether a pod's stamp differs from the one that its group would give it now.
func (s *snapshot) mismatched(pod *corev1.Pod) bool {
	hash, inSpec := s.hashes[groupOf(pod)]
	return inSpec && (!stamped(pod) || pod.Annotations[rayv1.AnnotationSpecHash] != hash)
}

// hashFor is the stamp for an adopted pod. That of a pod whose group is not in the spec lasts until the list of groups changes.
func (s *snapshot) hashFor(pod *corev1.Pod) string {
	if hash, inSpec := s.hashes[groupOf(pod)]; inSpec {
		return hash
	}
	return "left-over-" + desired.Digest(slices.Sorted(maps.Keys(s.hashes)))
}

// leftOver reports whether a pod's group was removed before the adoption. KubeRay left it running, and it may be at work.
func (s *snapshot) leftOver(pod *corev1.Pod) bool {
	_, inSpec := s.hashes[groupOf(pod)]
	return !inSpec && (!stamped(pod) || s.adopting() || pod.Annotations[rayv1.AnnotationSpecHash] == s.hashFor(pod))
}

// outdated reports whether a pod is known to be made from an earlier spec.
func (s *snapshot) outdated(pod *corev1.Pod) bool {
	return stamped(pod) && s.mismatched(pod) && !s.adopting()
}

// planUpgrade stamps adopted pods, and reports whether Recreate is restarting the cluster.
func (p *planner) planUpgrade() bool {
	if !p.valid() {
		return false
	}
	p.planRestamps()
	var current, outdated []*corev1.Pod
	for _, pod := range staying(p.pods) {
		if p.outdated(pod) {
			outdated = append(outdated, pod)
		} else {
			current = append(current, pod)
		}
	}
	if len(outdated) == 0 || rayspec.UpgradeType(&p.cluster.Spec) != rayv1.RayClusterUpgradeRecreate || !p.mayCreate() || !p.due(trialTask) {
		return false
	}
	// The outdated pods go last: while one is left, a restarted operator knows to go on.
	p.tryFirst = true
	clear(p.failures)
	p.delete(deleteAllTask, "other pods are out of date, and upgradeStrategy is Recreate", current...)
	p.delete(deleteAllTask, "the spec has changed, and upgradeStrategy is Recreate", outdated...)
	return true
}

// planRestamps takes adopted pods as current. The head goes last, as its stamp ends the adoption.
func (p *planner) planRestamps() {
	var heads, workers []*corev1.Pod
	for _, pod := range staying(p.pods) {
		switch {
		case p.leftOver(pod) && pod.Annotations[rayv1.AnnotationSpecHash] != p.hashFor(pod):
			workers = append(workers, pod)
		case !p.mismatched(pod) || p.outdated(pod):
		case isHead(pod):
			heads = append(heads, pod)
		default:
			workers = append(workers, pod)
		}
	}
	if len(workers) == 0 {
		workers = heads
	}
	if len(workers) > 0 && p.due(restampTask) {
		p.restamps = workers[:min(len(workers), podsPerPass)]
	}
}
