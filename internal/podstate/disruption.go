package podstate

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/reasons"
)

// deletionByPodGC is Kubernetes' reason for removing a pod whose node was deleted, or is out of service.
const deletionByPodGC = "DeletionByPodGC"

// NodeLostAt tells when Kubernetes marked the pod because its node is not ready. The node controller then turns Ready
// false and changes nothing else, whereas a kubelet always gives a reason. A pod that was unready before gets no mark.
func NodeLostAt(pod *corev1.Pod) (time.Time, bool) {
	ready := Condition(pod, corev1.PodReady)
	markedUnready := ready.Status == corev1.ConditionFalse && ready.Reason == ""
	containersReady := Condition(pod, corev1.ContainersReady).Status == corev1.ConditionTrue
	if !markedUnready || !containersReady || Ended(pod) {
		return time.Time{}, false
	}
	return ready.LastTransitionTime.Time, true
}

// NodeLost is the cause for a pod whose node is known to be lost.
func NodeLost(pod *corev1.Pod) *cause.Cause {
	const format = "pod %s: its node %s has stopped answering"
	return cause.Newf(reasons.NodeLost, format, pod.Name, pod.Spec.NodeName).Ranked(cause.CannotStart)
}

// Disruption says how a pod is being taken away through no fault of its own, or is nil.
func Disruption(pod *corev1.Pod) *cause.Cause {
	if _, lost := NodeLostAt(pod); lost {
		return NodeLost(pod)
	}
	why := targeted(pod)
	if why != nil {
		why.Message = clip.Text("pod "+pod.Name+": "+why.Message, cause.MaxLength)
	}
	return why
}

// DisruptedAt is when Kubernetes marked a pod that has a Disruption.
func DisruptedAt(pod *corev1.Pod) time.Time {
	if marked, lost := NodeLostAt(pod); lost {
		return marked
	}
	return Condition(pod, corev1.DisruptionTarget).LastTransitionTime.Time
}

// targeted goes by the condition that Kubernetes' own Jobs go by. A pod that is evicted for passing its own limits
// does not have it.
func targeted(pod *corev1.Pod) *cause.Cause {
	target := Condition(pod, corev1.DisruptionTarget)
	if target.Status != corev1.ConditionTrue {
		return nil
	}

	node := pod.Spec.NodeName
	detail := cmp.Or(target.Message, target.Reason)
	switch target.Reason {
	case corev1.PodReasonPreemptionByScheduler:
		return cause.Newf(reasons.Preempted, "it was preempted on node %s (%s)", node, detail)
	case deletionByPodGC:
		return cause.Newf(reasons.NodeLost, "its node %s is gone (%s)", node, detail)
	}
	return cause.Newf(reasons.Evicted, "it was evicted from node %s (%s)", node, detail)
}
