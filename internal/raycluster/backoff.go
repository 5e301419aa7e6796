package raycluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	firstReplacementDelay   = 3 * time.Second
	longestReplacementDelay = 5 * time.Minute
	// failureMemory is how long a group must go without a new failure for its back-off to end.
	failureMemory = 10 * time.Minute

	firstRetryDelay   = 500 * time.Millisecond
	longestRetryDelay = 30 * time.Second
)

// doubling is the delay after the count-th failure in a row.
func doubling(first, longest time.Duration, count int32) time.Duration {
	return min(first<<min(max(count-1, 0), 20), longest)
}

// carryFailures takes over from status the failure records that are still recent.
func (p *planner) carryFailures() {
	p.failures = map[string]*rayv1.PodFailure{}
	carry := func(group string, failure *rayv1.PodFailure) {
		if failure != nil && p.now.Before(failure.Time.Add(failureMemory)) {
			p.failures[group] = failure
			p.alarm.At(failure.Time.Add(failureMemory))
		}
	}
	carry(rayv1.HeadGroupName, p.cluster.Status.Head.LastFailure)
	for _, group := range p.cluster.Status.WorkerGroups {
		carry(group.GroupName, group.LastFailure)
	}
}

// replacement decides whether a dead pod is replaced now. Until then it stays, with its logs. The
// delay counts from the pod's creation, so one that ran for long is replaced at once, and it grows
// with each round of replacements that fails, not with each pod.
func (p *planner) replacement(group rayspec.Group, pod *corev1.Pod) (why string, due bool) {
	failure, last := diagnose(pod), p.failures[group.Name]
	if p.outdated(pod) {
		last = nil // the edit may be the cure
	}
	count := int32(1)
	if last != nil {
		if dueAt := pod.CreationTimestamp.Add(doubling(firstReplacementDelay, longestReplacementDelay, last.Count)); p.now.Before(dueAt) {
			p.alarm.At(dueAt)
			return failure.message, false
		}
		if pod.CreationTimestamp.Before(&last.Time) {
			return failure.message, true
		}
		count = last.Count + 1
	}
	round := metav1.NewTime(p.now).Rfc3339Copy()
	p.failures[group.Name] = &rayv1.PodFailure{Reason: failure.reason, Message: failure.message, Time: round, Count: count}
	return failure.message, true
}
