package rayjob

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/reasons"
)

// A Job replaces a pod only once that has ended, which a pod on a lost node never does.

// silenceAfterGrace is how long after a deleted pod's grace period its kubelet may take to report the end.
const silenceAfterGrace = 30 * time.Second

// lostAt is when a submitter's pod counts as being on a lost node, which may lie ahead. It is zero if nothing says so.
func lostAt(pod *corev1.Pod) time.Time {
	if marked, lost := podstate.NodeLostAt(pod); lost {
		return marked
	}
	if podstate.Terminating(pod) && !podstate.Ended(pod) {
		return pod.DeletionTimestamp.Add(silenceAfterGrace)
	}
	return time.Time{}
}

// lostSubmitterPod is a pod of the submitter on a lost node, if no other has taken its place. Otherwise it is nil.
func (s *snapshot) lostSubmitterPod() *corev1.Pod {
	if s.submitterPods == nil {
		return nil
	}
	var lost *corev1.Pod
	for i := range s.submitterPods.Items {
		pod := &s.submitterPods.Items[i]
		if podstate.Ended(pod) {
			continue
		}
		if !s.overdue(lostAt(pod)) {
			return nil
		}
		lost = pod
	}
	return lost
}

// watchSubmitterPods wakes the job when a deleted pod of the submitter should have ended.
func (p *planner) watchSubmitterPods() {
	if p.submitterPods == nil {
		return
	}
	for i := range p.submitterPods.Items {
		p.alarm.Await(lostAt(&p.submitterPods.Items[i]), p.now)
	}
}

// submitterDisruption is what has taken the submitter's pod away, or nil.
func (s *snapshot) submitterDisruption() *rayv1.JobDisruption {
	if s.mode() == rayv1.SidecarMode {
		return s.headDisruption()
	}
	if s.submitterPods == nil {
		return nil
	}

	var disruption *rayv1.JobDisruption
	for i := range s.submitterPods.Items {
		pod := &s.submitterPods.Items[i]
		disruption = disruptionOf(pod, time.Time{})
		if disruption == nil && podstate.Terminating(pod) {
			disruption = &rayv1.JobDisruption{
				Reason:   reasons.PodDeleted,
				Message:  "the submitter's pod " + pod.Name + " was deleted",
				PodName:  pod.Name,
				NodeName: pod.Spec.NodeName,
			}
		}
		if disruption == nil {
			return nil // this pod had its chance
		}
	}
	if len(s.submitterPods.Items) == 0 && s.submitterKeepsFailedPods() {
		return &rayv1.JobDisruption{Reason: reasons.PodDeleted, Message: "the submitter's pod was evicted or deleted"}
	}
	return disruption
}

// submitterKeepsFailedPods reports whether the submitter's Job has failed, and would have left its pods in place.
func (s *snapshot) submitterKeepsFailedPods() bool {
	end := s.submitterJobEnd()
	hasFailed := end != nil && end.Type == batchv1.JobFailed && s.submitter.Status.Failed > 0
	return hasFailed && s.submitter.Spec.Template.Spec.RestartPolicy == corev1.RestartPolicyNever
}
