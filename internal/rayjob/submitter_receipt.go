package rayjob

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Tools read the submitter's log as soon as the job has ended. So the job ends only once the operator's own submitter
// has left its receipt in Ray, which says that the log is whole. The poller bounds that wait.

// Kubernetes refuses to read a pod's log until the kubelet has reported its start, which a quick submitter outruns.
const (
	// startReportPatience is the age of the submitter up to which the job waits for that report.
	startReportPatience = 5 * time.Second
	startReportCheck    = 100 * time.Millisecond
)

// expectsReceipt reports whether the operator's own submitter runs, or is young enough to be about to.
func (s *snapshot) expectsReceipt() bool {
	if !rayspec.HasStockSubmitter(&s.job.Spec) || !s.submitterBusy() {
		return false
	}
	return !s.submitterIsLate()
}

// awaitsReceipt reports whether a job that Ray has ended waits for its submitter's last lines.
func (s *snapshot) awaitsReceipt() bool {
	interrupted := s.job.Spec.Suspend || s.job.Spec.Stop || s.clusterIsGone() || s.dashboardErr != nil
	if interrupted || !s.expectsReceipt() {
		return false
	}
	// After a restart the verdict may be stored, and the poller have yet to ask.
	return s.report.Asked.IsZero() || (s.report.Ended() && !s.report.ReceiptSettled) || s.submitterLogClosed
}

// submitterMayBeUnreported reports whether the receipt has come before any news of the submitter's start.
func (s *snapshot) submitterMayBeUnreported() bool {
	if s.submitter == nil || !s.report.ReceiptSettled || finished(&s.job.Status) {
		return false
	}
	isYoung := s.now.Before(s.submitter.CreationTimestamp.Add(startReportPatience))
	return isYoung && !s.submitterHasReadyPod()
}

func (s *snapshot) submitterHasReadyPod() bool { return ptr.Deref(s.submitter.Status.Ready, 0) > 0 }

func hasPendingPod(pods *corev1.PodList) bool {
	isPending := func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending }
	return pods != nil && slices.ContainsFunc(pods.Items, isPending)
}

// submitterIsLate reports whether the submitter's Job has had time to start a pod, and has none that runs.
func (s *snapshot) submitterIsLate() bool {
	if s.submitter == nil || s.submitterHasReadyPod() {
		return false
	}
	return !s.now.Before(s.submitter.CreationTimestamp.Add(submitterCheck))
}

// followersDeadline is until when a finished job's cluster is kept for a follower that has not started, as while it
// pulls its image. The job did not wait for it, and its log would stay empty. It is zero for any other submitter.
func (s *snapshot) followersDeadline() time.Time {
	if !desired.IsFollower(s.submitter) || s.submitter.Status.Active == 0 || s.submitterHasReadyPod() {
		return time.Time{}
	}
	return s.submitter.CreationTimestamp.Add(s.config.SubmitterGracePeriod)
}
