package raycluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	firstReplacementDelay   = 3 * time.Second
	longestReplacementDelay = 5 * time.Minute
	// failureMemory is how long a group must go without a new failure for its back-off to end.
	failureMemory = 10 * time.Minute
)

// planFailureRecords takes over from status the failure records that are still recent.
func (p *podPlanner) planFailureRecords() {
	p.failures = map[string]*rayv1.PodFailure{}
	keepIfRecent := func(group string, failure *rayv1.PodFailure) {
		if failure == nil {
			return
		}
		if end := failure.Time.Add(failureMemory); p.now.Before(end) {
			p.failures[group] = failure
			p.alarm.At(end)
		}
	}
	keepIfRecent(rayv1.HeadGroupName, p.cluster.Status.Head.LastFailure)
	for _, group := range p.cluster.Status.WorkerGroups {
		keepIfRecent(group.GroupName, group.LastFailure)
	}
}

// planReplacement records a dead pod's failure, and returns why the pod goes now. That is empty while the pod
// stays, with its logs. The delay counts from the pod's creation, so one that ran for long is replaced at once.
// It grows with each round of replacements that fails, not with each pod.
func (p *podPlanner) planReplacement(group rayspec.Group, pod *corev1.Pod) string {
	stays := p.planLastLines(pod)
	if stays {
		return ""
	}

	failure := podstate.WhyNotWorking(pod)
	last := p.failures[group.Name]
	if last == nil || p.outdated(pod) { // an edit may be the cure, so it starts the count anew
		p.planFailureRecord(group, failure, 1)
		return failure.Message
	}

	dueAt := pod.CreationTimestamp.Add(backoff.Doubling(firstReplacementDelay, longestReplacementDelay, last.Count))
	if p.now.Before(dueAt) {
		p.alarm.At(dueAt)
		return ""
	}
	ofLastRound := !pod.CreationTimestamp.Before(&last.Time)
	if ofLastRound {
		p.planFailureRecord(group, failure, last.Count+1)
	}
	return failure.Message
}

func (p *podPlanner) planFailureRecord(group rayspec.Group, failure cause.Cause, count int32) {
	p.failures[group.Name] = &rayv1.PodFailure{
		Reason:  failure.Reason,
		Message: failure.Message,
		Time:    metav1.NewTime(p.now).Rfc3339Copy(),
		Count:   count,
	}
}
