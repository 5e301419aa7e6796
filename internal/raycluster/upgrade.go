package raycluster

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// stamped reports whether a pod has a spec hash that this operator can compare.
func stamped(pod *corev1.Pod) bool {
	return pod.Annotations[rayv1.AnnotationHashVersion] == desired.HashVersion && pod.Annotations[rayv1.AnnotationSpecHash] != ""
}

// adopting reports whether another operator managed the cluster last. No stamp can be trusted then.
func (s *snapshot) adopting() bool {
	return slices.ContainsFunc(s.headPods, func(head *corev1.Pod) bool {
		return !podstate.Terminating(head) && !stamped(head)
	})
}

// mismatched reports whether a pod's stamp differs from the one that its group would give it now.
func (s *snapshot) mismatched(pod *corev1.Pod) bool {
	hash, inSpec := s.hashes[podstate.Group(pod)]
	if !inSpec {
		return false
	}
	return !stamped(pod) || pod.Annotations[rayv1.AnnotationSpecHash] != hash || s.emptyFieldsDiffer(pod)
}

// emptyFieldsDiffer is false for a pod of an earlier release, which has no record of them.
func (s *snapshot) emptyFieldsDiffer(pod *corev1.Pod) bool {
	recorded := pod.Annotations[rayv1.AnnotationEmptyFields]
	wanted := s.emptyFields[podstate.Group(pod)]
	return recorded != "" && wanted != "" && recorded != wanted
}

// needsEmptyFields reports whether a pod counts as current, and lacks the record that shows the next edit.
func (s *snapshot) needsEmptyFields(pod *corev1.Pod) bool {
	wanted := s.emptyFields[podstate.Group(pod)]
	return wanted != "" && pod.Annotations[rayv1.AnnotationEmptyFields] != wanted && !s.hashOutdated(pod)
}

// outdated reports whether a pod is known to be made from an earlier spec.
func (s *snapshot) outdated(pod *corev1.Pod) bool {
	return s.hashOutdated(pod) || s.resized(pod)
}

func (s *snapshot) hashOutdated(pod *corev1.Pod) bool {
	return stamped(pod) && s.mismatched(pod) && !s.adopting()
}

// hashFor is the stamp for an adopted pod. For a pod whose group is not in the spec, it lasts until the list of groups changes.
func (s *snapshot) hashFor(pod *corev1.Pod) string {
	if hash, inSpec := s.hashes[podstate.Group(pod)]; inSpec {
		return hash
	}
	return "left-over-" + desired.Digest(slices.Sorted(maps.Keys(s.hashes)))
}

// leftOver reports whether a pod's group was removed before the adoption. KubeRay left it running, and it may be at work.
func (s *snapshot) leftOver(pod *corev1.Pod) bool {
	if _, inSpec := s.hashes[podstate.Group(pod)]; inSpec {
		return false
	}
	return !stamped(pod) || s.adopting() || pod.Annotations[rayv1.AnnotationSpecHash] == s.hashFor(pod)
}

func (s *snapshot) needsRestamp(pod *corev1.Pod) bool {
	return s.needsHash(pod) || s.needsEmptyFields(pod) || s.missingHostsRecord(pod) > 0
}

func (s *snapshot) needsHash(pod *corev1.Pod) bool {
	if s.leftOver(pod) {
		return pod.Annotations[rayv1.AnnotationSpecHash] != s.hashFor(pod)
	}
	return s.mismatched(pod) && !s.hashOutdated(pod)
}

// missingStamps are the annotations that a pod of another operator, or of an earlier release, lacks.
func (s *snapshot) missingStamps(pod *corev1.Pod) map[string]string {
	stamps := map[string]string{}
	if s.needsHash(pod) {
		stamps[rayv1.AnnotationSpecHash] = s.hashFor(pod)
		stamps[rayv1.AnnotationHashVersion] = desired.HashVersion
		stamps[rayv1.AnnotationPosture] = s.builder.PostureOf(pod).String()
	}
	if s.needsEmptyFields(pod) {
		stamps[rayv1.AnnotationEmptyFields] = s.emptyFields[podstate.Group(pod)]
	}
	if hosts := s.missingHostsRecord(pod); hosts > 0 {
		stamps[rayv1.AnnotationNumOfHosts] = strconv.Itoa(hosts)
	}
	return stamps
}

// planRestamps takes adopted pods as current. The head goes last, as its stamp ends the adoption.
func (p *podPlanner) planRestamps() {
	if !p.valid() {
		return
	}
	adopted := those(podstate.Staying(p.pods), p.needsRestamp)
	if len(adopted) == 0 {
		return
	}
	p.planRetry(restampTask)
	if !p.due(restampTask) {
		return
	}
	workers := those(adopted, func(pod *corev1.Pod) bool { return !podstate.IsHead(pod) })
	if len(workers) > 0 {
		adopted = workers
	}
	p.restamps = adopted[:min(len(adopted), p.podsInOnePass())]
}

// needsRecreate reports whether an edit is to restart the whole cluster.
func (s state) needsRecreate() bool {
	if rayspec.UpgradeType(&s.cluster.Spec) != rayv1.RayClusterUpgradeRecreate || !s.valid() || !s.mayCreate() {
		return false
	}
	return slices.ContainsFunc(podstate.Staying(s.pods), s.outdated)
}

// planRecreate deletes the outdated pods last: while one is left, a restarted operator knows to go on.
func (p *podPlanner) planRecreate() {
	current := those(p.pods, func(pod *corev1.Pod) bool { return !p.outdated(pod) })
	p.tryFirst = true
	clear(p.failures)
	p.planDeletion(deleteAllTask, "other pods are out of date, and upgradeStrategy is Recreate", current...)
	p.planDeletion(deleteAllTask, "the spec has changed, and upgradeStrategy is Recreate", those(p.pods, p.outdated)...)
}
