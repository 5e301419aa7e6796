package raycluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// silenceAfterGrace is how long after a pod's grace period its kubelet may take to report the end. A node that dies
// while its pods shut down, as a spot node does, leaves no other mark on them.
const silenceAfterGrace = time.Minute

// lostAt is when a pod counts as being on a lost node, which may lie ahead. It is zero if nothing points to that.
func (s *snapshot) lostAt(pod *corev1.Pod) time.Time {
	if marked := s.markedAt(pod); !marked.IsZero() {
		return marked
	}
	if podstate.Terminating(pod) && !podstate.Ended(pod) && pod.Spec.NodeName != "" {
		return pod.DeletionTimestamp.Add(silenceAfterGrace)
	}
	return time.Time{}
}

func (s *snapshot) onLostNode(pod *corev1.Pod) bool {
	lostAt := s.lostAt(pod)
	return !lostAt.IsZero() && !s.now.Before(lostAt)
}

// diagnose says why a pod is not ready, with what is known of its node.
func (s *snapshot) diagnose(pod *corev1.Pod) *cause.Cause {
	if s.onLostNode(pod) {
		return podstate.NodeLost(pod)
	}
	return new(podstate.Diagnose(pod))
}

// giveUpAt is when the wait for a pod's node ends. It is zero if the node is not lost.
func (s *snapshot) giveUpAt(pod *corev1.Pod) time.Time {
	lostAt := s.lostAt(pod)
	if lostAt.IsZero() {
		return lostAt
	}
	return lostAt.Add(rayspec.NodeLossTimeout(&s.cluster.Spec))
}

func (s *snapshot) givenUp(pod *corev1.Pod) bool {
	moment := s.giveUpAt(pod)
	return !moment.IsZero() && !s.now.Before(moment)
}

// planLostPods deletes by force the pods whose nodes have been lost for too long. Each deletion wakes the cluster,
// which then replaces the pod as it does any other.
func (p *podPlanner) planLostPods() {
	var lost []*corev1.Pod
	for _, pod := range p.podsToWatch() {
		p.planLookAt(p.lostAt(pod))
		p.planLookAt(p.giveUpAt(pod))
		if p.givenUp(pod) && p.mayForce(pod) {
			lost = append(lost, pod)
		}
	}
	if len(lost) == 0 {
		return
	}
	p.planRetry(deleteLostTask)
	if p.due(deleteLostTask) {
		p.lost = lost
	}
}

// podsToWatch adds the head that a deleted namesake has left, since it holds up the cluster's own.
func (s *snapshot) podsToWatch() []*corev1.Pod {
	if s.strayHead == nil || !ofNamesake(s.cluster, s.strayHead) {
		return s.pods
	}
	return append(slices.Clone(s.pods), s.strayHead)
}

func ofNamesake(cluster *rayv1.RayCluster, pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == rayv1.KindRayCluster && owner.Name == cluster.Name
}

// mayForce reports whether a pod may leave the API although it could still be running.
func (s *snapshot) mayForce(pod *corev1.Pod) bool {
	heldByFinalizer := ptr.Deref(pod.DeletionGracePeriodSeconds, 1) == 0
	if heldByFinalizer || sharesState(pod) {
		return false
	}
	if podstate.Terminating(pod) {
		return true
	}

	// The node may return, so a pod is not deleted unless another can take its place.
	if !s.manageable() {
		return false
	}
	spec := &s.cluster.Spec
	groups := append(s.validWorkerGroups(), rayspec.Head(spec))
	return slices.ContainsFunc(groups, func(group rayspec.Group) bool {
		return group.Name == podstate.Group(pod) && !rayspec.LeavesNodeLossToKubernetes(spec, group)
	})
}

// sharesState reports whether a pod is a head whose successor would write to the same storage.
func sharesState(pod *corev1.Pod) bool {
	return podstate.IsHead(pod) && pod.Annotations[rayv1.AnnotationFaultTolerance] == "true"
}

// awaitedShutdown says which node must be known to be off before the cluster gets a new head, or is nil.
func (s *snapshot) awaitedShutdown() *cause.Cause {
	const format = "the head's node %[1]s has stopped answering. Pod %[2]s may still write to the GCS's storage, " +
		"so no new head starts until the node returns or is known to be off. Once it is off, delete the node, or run: " +
		"kubectl taint node %[1]s node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
	for _, pod := range s.podsToWatch() {
		if sharesState(pod) && s.onLostNode(pod) {
			return cause.Newf(reasons.NodeLost, format, pod.Spec.NodeName, pod.Name).Ranked(cause.NeedsUser)
		}
	}
	return nil
}
