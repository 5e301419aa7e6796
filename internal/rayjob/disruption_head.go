package rayjob

import (
	"strings"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// failForLostHead ends an attempt whose head is gone, or has started afresh.
func (p *planner) failForLostHead(message string) {
	disruption := p.headDisruption()
	crash := p.headCrash()
	if disruption == nil && crash == "" {
		disruption = p.namesakesDisruption()
	}
	if disruption == nil && crash != "" {
		message = strings.TrimSuffix(message, ". ") + ". The head had failed: " + crash
	}
	p.failOrBlame(rayv1.ReasonAppFailed, message, disruption)
}

// namesakesDisruption is the record of a head whose successor has the same name, and so hides that it has gone.
func (s *snapshot) namesakesDisruption() *rayv1.JobDisruption {
	if s.attemptsHead == nil {
		return nil
	}
	last := s.cluster.Status.Head.LastDisruption
	if last == nil || last.PodName != s.attemptsHead.Name {
		return nil
	}
	if !between(last.Time.Time, s.attemptBegan(), s.attemptsHead.CreationTimestamp.Time) {
		return nil
	}
	return fromRecord(last)
}

// headDisruption is what has taken the attempt's cluster or head away. It is nil if nothing has, or the head failed.
func (s *snapshot) headDisruption() *rayv1.JobDisruption {
	if s.clusterIsGone() {
		message := "RayCluster " + s.job.Status.RayClusterName + " was deleted"
		return &rayv1.JobDisruption{Reason: reasons.ClusterDeleted, Message: message}
	}
	if s.attemptsHead != nil {
		if disruption := disruptionOf(s.attemptsHead, s.blameBegins()); disruption != nil {
			return disruption
		}
	}
	// Ray can still report a failure while its pod is being deleted, and before the cluster's status has moved on.
	failedAsHeadWent := s.attemptsHead != nil && podstate.Terminating(s.attemptsHead) && s.report.Ended()
	if !s.headIsGone() && !failedAsHeadWent {
		return nil
	}

	name := s.job.Status.HeadPodName
	last := s.cluster.Status.Head.LastDisruption
	if last != nil && s.concernsAttempt(last.PodName, last.Time.Time) {
		return fromRecord(last)
	}
	if s.headCrash() != "" {
		return nil
	}
	message := strings.TrimSpace("the head pod "+name) + " was deleted"
	return &rayv1.JobDisruption{Reason: reasons.PodDeleted, Message: message, PodName: name}
}

// headIsGone reports whether the pod that was the attempt's head has gone. The cluster's status must have moved on as
// well, because only then does it say why.
func (s *snapshot) headIsGone() bool {
	name := s.job.Status.HeadPodName
	current := s.cluster.Status.Head
	if name == "" {
		return current.Lost && current.PodName == ""
	}
	if s.outlivedItsHead() {
		return false
	}
	podIsGone := s.attemptsHead == nil || podstate.Terminating(s.attemptsHead)
	return podIsGone && current.PodName != name
}

// recordIsLost reports whether Ray's record of the job, and its log, have gone with the head.
func (s *snapshot) recordIsLost() bool { return s.headIsGone() && !rayspec.FaultTolerant(s.cluster) }

// outlivedItsHead reports whether the job has long run under a new head, as fault tolerance lets a driver on a worker.
func (s *snapshot) outlivedItsHead() bool {
	if !rayspec.FaultTolerant(s.cluster) || s.head == nil {
		return false
	}
	return s.head.CreationTimestamp.Add(blameWindow).Before(s.failedAt())
}

// concernsAttempt reports whether the cluster's record of a head pod is about one that the attempt relied on.
func (s *snapshot) concernsAttempt(podName string, recorded time.Time) bool {
	name := s.job.Status.HeadPodName
	if podName == name {
		return true
	}
	anyHeadCounts := name == "" || rayspec.FaultTolerant(s.cluster)
	return anyHeadCounts && !recorded.Before(s.attemptBegan())
}

// headCrash says how the attempt's head failed by itself. It is empty if it has not.
func (s *snapshot) headCrash() string {
	if s.clusterIsGone() {
		return ""
	}
	if last := s.cluster.Status.Head.LastFailure; last != nil {
		// A failure's message starts with "pod NAME:".
		podName, _, _ := strings.Cut(strings.TrimPrefix(last.Message, "pod "), ":")
		if s.concernsAttempt(podName, last.Time.Time) {
			return last.Message
		}
	}
	if s.attemptsHead == nil {
		return ""
	}
	// Ray also ends when its pod is deleted.
	if exit := exitSince(s.attemptsHead, s.attemptBegan()); exit != nil && !podstate.Terminating(s.attemptsHead) {
		return describeExit(s.attemptsHead, exit)
	}
	return ""
}

// disruptionBehindSilence is the cluster's record of a head's disruption that accounts for Ray's silence since a
// time, or nil. The cluster can know of a lost node from its other pods, while the head's own has no mark.
func (s *snapshot) disruptionBehindSilence(since time.Time) *rayv1.JobDisruption {
	if s.cluster == nil {
		return nil
	}
	last := s.cluster.Status.Head.LastDisruption
	if last == nil {
		return nil
	}
	neverCameUp := s.job.Status.JobDeploymentStatus == rayv1.JobInitializing && !last.Time.Time.Before(s.attemptBegan())
	if neverCameUp || last.Time.After(since.Add(-noticeDelay)) {
		return fromRecord(last)
	}
	return nil
}

// disruptionWhileStarting is the latest disruption of an attempt that has not come to run, or nil.
func (s *snapshot) disruptionWhileStarting() *rayv1.JobDisruption {
	if s.cluster == nil {
		return nil
	}
	for _, record := range s.recordedDisruptions() {
		if !record.Time.Time.Before(s.attemptBegan()) {
			return fromRecord(record)
		}
	}
	return nil
}

// lostHeadSharesStorage reports whether a head on a lost node could still write to the storage that the next attempt's
// head would use. The cluster waits until that node is known to be off, and says how to tell it.
func (s *snapshot) lostHeadSharesStorage() bool {
	if !s.ownsCluster() || !rayspec.StorageOutlivesCluster(s.cluster) {
		return false
	}
	headIsReady := s.head != nil && podstate.Ready(s.head)
	return !headIsReady && s.clusterDelay().Reason == reasons.NodeLost
}
