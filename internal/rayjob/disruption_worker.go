package rayjob

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Ray knows that a node has died, and only Kubernetes knows why. Kubernetes marks an evicted pod before Ray notices,
// and a pod on a lost node after it, so a failure that follows an unexplained death waits for that mark.

const (
	// markPatience is how long after Ray has given a node up Kubernetes may take to mark its pods.
	markPatience = 90 * time.Second
	// markCheck is how often a job that waits for that looks at its workers, which do not wake it.
	markCheck = 2 * time.Second
	// noticeDelay is how long Ray may take to notice that a node has stopped.
	noticeDelay = time.Minute
)

// judgeFailure ends an attempt that Ray reports as failed, unless it is too soon to say whose fault that is.
func (p *planner) judgeFailure(reason string) {
	disruption := p.headDisruption()
	if disruption == nil {
		disruption = p.workerDisruption()
	}
	if disruption != nil || !p.mayYetBeExplained() {
		p.failOrBlame(reason, p.status.Message, disruption)
		return
	}

	if p.spec.Suspend {
		p.status.JobDeploymentStatus = rayv1.JobSuspending // Kueue may have seen the node go
		return
	}
	p.waitFor(reasons.CheckingForDisruption, "the job has failed, and Kubernetes has yet to say whether a node was lost")
	p.alarm.At(p.now.Add(markCheck))
}

// mayYetBeExplained reports whether a node has fallen silent, and Kubernetes may be about to say why.
func (s *snapshot) mayYetBeExplained() bool {
	// An operator that has just started has yet to learn from Ray which nodes have died.
	if s.report.Asked.IsZero() {
		return true
	}
	if !s.report.Answered() {
		return s.now.Before(s.failedAt().Add(markPatience))
	}
	return slices.ContainsFunc(s.suspectDeaths(), func(death ray.DeadNode) bool {
		return death.Unexpected && s.now.Before(death.Time.Add(markPatience)) && !s.diedByItself(death)
	})
}

// suspectDeaths are the deaths of Ray nodes that may have failed the job.
func (s *snapshot) suspectDeaths() []ray.DeadNode {
	failed := s.failedAt()
	var deaths []ray.DeadNode
	for _, death := range s.report.DeadNodes {
		if between(death.Time, s.blameBegins(), failed.Add(noticeDelay)) {
			deaths = append(deaths, death)
		}
	}
	driverSuspectsNode := s.report.Job != nil && ray.SuspectsNode(s.report.Job.Message)
	if len(deaths) == 0 && (driverSuspectsNode || s.report.DeadNodesUnknown) {
		deaths = append(deaths, ray.DeadNode{Unexpected: true, Time: failed})
	}
	return deaths
}

// workerDisruption is the disruption that has failed the job by way of a worker, or nil.
func (s *snapshot) workerDisruption() *rayv1.JobDisruption {
	for _, pod := range s.workers {
		marked := podstate.Disruption(pod) != nil
		if marked && s.explainsFailure(podstate.DisruptedAt(pod)) {
			return disruptionOf(pod, time.Time{})
		}
	}
	// A head that was cut off for a while has lost its workers too.
	for _, record := range slices.Backward(s.recordedDisruptions()) {
		if s.explainsFailure(record.Time.Time) {
			return fromRecord(record)
		}
	}

	var restart *rayv1.JobDisruption
	for _, death := range s.suspectDeaths() {
		if pod := s.podOf(death); pod != nil {
			restart = cmp.Or(restart, disruptionOf(pod, death.Time.Add(-noticeDelay)))
		}
	}
	return restart
}

// explainsFailure reports whether a pod that Kubernetes marked at some time can have taken the job with it.
func (s *snapshot) explainsFailure(marked time.Time) bool {
	if marked.Before(s.attemptBegan()) {
		return false
	}
	// An evicted worker's processes can end, and fail the driver, before Ray has recorded the node's death.
	failed := s.failedAt()
	justBefore := between(marked, failed.Add(-noticeDelay), failed.Add(time.Second))
	if justBefore && !marked.Before(s.runBegan()) {
		return true
	}

	longestWarning := s.longestShutdown() + noticeDelay
	return slices.ContainsFunc(s.suspectDeaths(), func(death ray.DeadNode) bool {
		return between(marked, death.Time.Add(-longestWarning), death.Time.Add(markPatience))
	})
}

// longestShutdown is how long a worker may run on after its eviction.
func (s *snapshot) longestShutdown() time.Duration {
	var seconds int64
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		seconds = max(seconds, group.GraceSeconds()+int64(group.DrainSeconds()))
	}
	return time.Duration(seconds) * time.Second
}

// diedByItself reports whether a worker's own failure, such as running out of memory, accounts for a node's death.
func (s *snapshot) diedByItself(death ray.DeadNode) bool {
	since := death.Time.Add(-noticeDelay)
	hasCrashed := func(pod *corev1.Pod) bool { return exitSince(pod, since) != nil }
	if pod := s.podOf(death); pod != nil {
		return hasCrashed(pod)
	}

	wasReplaced := func(group rayv1.WorkerGroupStatus) bool {
		return group.LastFailure != nil && !group.LastFailure.Time.Time.Before(since)
	}
	return slices.ContainsFunc(s.cluster.Status.WorkerGroups, wasReplaced) || slices.ContainsFunc(s.workers, hasCrashed)
}

// podOf is the worker that ran a dead node, or nil if there is no such pod any more.
func (s *snapshot) podOf(death ray.DeadNode) *corev1.Pod {
	if death.Address == "" {
		return nil
	}
	for _, pod := range s.workers {
		byName := pod.Spec.Hostname != "" && strings.HasPrefix(death.Address, pod.Spec.Hostname+".")
		byIP := pod.Status.PodIP == death.Address
		// A later pod may have been given the same address.
		if (byName || byIP) && pod.CreationTimestamp.Time.Before(death.Time) {
			return pod
		}
	}
	return nil
}

func between(moment, from, to time.Time) bool { return !moment.Before(from) && !moment.After(to) }
