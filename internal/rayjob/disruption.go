package rayjob

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

// A disruption takes an attempt's pods away through no fault of the job. disruption_head.go judges the head and the
// cluster, disruption_worker.go the workers, and disruption_submitter.go the submitter.

// blameWindow is how long after a disruption a failure of the job is put down to it. A job that runs on has survived.
const blameWindow = 10 * time.Minute

// exitsOfARestartedNode are the reasons that the runtime and the kubelet give a container that they find gone.
var exitsOfARestartedNode = []string{"Unknown", "ContainerStatusUnknown"}

// failedAt is when Ray saw the job end, or the present for an attempt that ends without a verdict.
func (s *snapshot) failedAt() time.Time {
	if s.report.Ended() {
		return s.believableEnd(timeOf(s.report.Job.EndTime))
	}
	if ray.Ended(s.job.Status.JobStatus) {
		return s.believableEnd(s.job.Status.RayJobInfo.EndTime)
	}
	return s.now
}

// runBegan is when Ray accepted the job. The attempt's start stands in for a time that is missing or cannot be right.
func (s *snapshot) runBegan() time.Time {
	if s.report.Job == nil {
		return s.attemptBegan()
	}
	accepted := time.UnixMilli(s.report.Job.StartTime).Truncate(time.Second)
	if !between(accepted, s.attemptBegan(), s.failedAt()) {
		return s.attemptBegan()
	}
	return accepted
}

// blameBegins is the earliest time at which a node's death can account for the job's failure.
func (s *snapshot) blameBegins() time.Time {
	begins := s.failedAt().Add(-blameWindow)
	if begins.Before(s.runBegan()) {
		return s.runBegan()
	}
	return begins
}

// disruptionOf is what a pod itself shows: Kubernetes' mark, or a restart of its node since a time. It may be nil.
func disruptionOf(pod *corev1.Pod, since time.Time) *rayv1.JobDisruption {
	disruption := &rayv1.JobDisruption{PodName: pod.Name, NodeName: pod.Spec.NodeName}
	if why := podstate.Disruption(pod); why != nil {
		disruption.Reason = why.Reason
		disruption.Message = why.Message
		return disruption
	}

	// A node that is back within a minute is never marked as lost.
	exit := exitSince(pod, since)
	if exit == nil || !slices.Contains(exitsOfARestartedNode, exit.Reason) {
		return nil
	}
	disruption.Reason = reasons.NodeLost
	disruption.Message = fmt.Sprintf("pod %s: its node %s was restarted", pod.Name, pod.Spec.NodeName)
	return disruption
}

// exitSince is the latest end of a pod's Ray container, if that came after a time.
func exitSince(pod *corev1.Pod, since time.Time) *corev1.ContainerStateTerminated {
	name := podstate.RayContainer(pod).Name
	for _, status := range pod.Status.ContainerStatuses {
		exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		if status.Name != name || exit == nil {
			continue
		}

		// The kubelet gives no time for a container that it found gone.
		ended := exit.FinishedAt
		if ended.IsZero() && status.State.Running != nil {
			ended = status.State.Running.StartedAt
		}
		if ended.IsZero() || !ended.Time.Before(since) {
			return exit
		}
	}
	return nil
}

func describeExit(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) string {
	reason := podstate.AsReason(exit.Reason, reasons.ContainerExited)
	return fmt.Sprintf("pod %s: Ray ended with exit code %d (%s)", pod.Name, exit.ExitCode, reason)
}

// recordedDisruptions are those in the cluster's status, the head's first.
func (s *snapshot) recordedDisruptions() []*rayv1.PodDisruption {
	records := []*rayv1.PodDisruption{s.cluster.Status.Head.LastDisruption, s.cluster.Status.LastWorkerDisruption}
	return slices.DeleteFunc(records, func(record *rayv1.PodDisruption) bool { return record == nil })
}

func fromRecord(record *rayv1.PodDisruption) *rayv1.JobDisruption {
	return &rayv1.JobDisruption{
		Reason:   record.Reason,
		Message:  record.Message,
		PodName:  record.PodName,
		NodeName: record.NodeName,
	}
}
