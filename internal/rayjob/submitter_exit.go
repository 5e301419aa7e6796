package rayjob

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
)

// A sidecar that never exits, such as a mesh's proxy, keeps the submitter's pod running after the submitter has
// ended. The Job then neither finishes nor tries again, so the operator reads the submitter's own container.

// exitCheck is how often a submitter that is being waited for is looked at. Its pods cause no event.
const exitCheck = 2 * time.Second

// submitterMayHaveExited reports whether the submitter's pods could tell of an end that its Job does not show.
func (s *snapshot) submitterMayHaveExited() bool {
	// A pod is not ready once one of its containers has ended.
	if s.submitter == nil || s.submitterJobEnd() != nil || s.submitterHasReadyPod() {
		return false
	}
	status := &s.job.Status
	switch {
	case !finished(status):
		return status.JobStatus != ""
	case status.JobStatus == "":
		return true
	}
	justEnded := status.EndTime != nil && s.now.Before(status.EndTime.Add(longestLogPatience))
	return justEnded || s.now.Before(s.followersDeadline())
}

// submitterExit is how the submitter's container ended in one of the Job's pods, or nil.
func (s *snapshot) submitterExit(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	return podstate.Exit(pod, desired.SubmitterContainerOf(&s.job.Spec))
}

// lingeringPod is a pod that only its sidecars keep running, or nil.
func (s *snapshot) lingeringPod() *corev1.Pod {
	if s.submitterPods == nil {
		return nil
	}
	for i := range s.submitterPods.Items {
		pod := &s.submitterPods.Items[i]
		exit := s.submitterExit(pod)
		if exit == nil || podstate.Ended(pod) || podstate.Terminating(pod) {
			continue
		}
		restarts := exit.ExitCode != 0 && pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
		if !restarts {
			return pod
		}
	}
	return nil
}

// lingeringEnd is the condition that the Job would have ended with but for a sidecar, or nil.
func (s *snapshot) lingeringEnd() *batchv1.JobCondition {
	pod := s.lingeringPod()
	if pod == nil || s.deservesRetry(pod) {
		return nil
	}
	exit := s.submitterExit(pod)
	end := &batchv1.JobCondition{Type: batchv1.JobComplete, LastTransitionTime: exit.FinishedAt}
	if exit.ExitCode != 0 {
		end.Type = batchv1.JobFailed
		end.Message = fmt.Sprintf("exit code %d", exit.ExitCode)
	}
	return end
}

// deservesRetry reports whether the Job would replace a lingering pod, if that pod could end.
func (s *snapshot) deservesRetry(pod *corev1.Pod) bool {
	code := s.submitterExit(pod).ExitCode
	gaveUp := code == desired.SubmitterGaveUp && s.submitter.Spec.PodFailurePolicy != nil
	hasTriesLeft := s.submitter.Status.Failed < ptr.Deref(s.submitter.Spec.BackoffLimit, 0)
	return code != 0 && !gaveUp && hasTriesLeft
}

// retryLingeringPod deletes a lingering pod that has failed. The Job counts that as a try, and makes the next pod.
func (p *planner) retryLingeringPod() {
	if pod := p.lingeringPod(); pod != nil && p.deservesRetry(pod) {
		p.deleteSubmitterPod = pod
	}
}

// awaitSubmitter wakes the job at a deadline, and before it to see whether the submitter's container has ended.
func (p *planner) awaitSubmitter(deadline time.Time) {
	p.alarm.At(deadline)
	if p.submitterJobBusy() {
		p.alarm.At(p.now.Add(exitCheck))
	}
}
