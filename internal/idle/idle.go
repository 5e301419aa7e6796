// Package idle decides when a cluster's idlePolicy shuts it down. It is pure.
package idle

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	longestNotice = 5 * time.Minute
	// LongestPoll is the longest time between two questions to a head.
	LongestPoll = 30 * time.Second
	// freshAnswer is the oldest answer that a cluster is shut down on.
	freshAnswer = 5 * time.Second
)

// PollInterval is how often a head is asked whether its cluster is in use.
func PollInterval(policy *rayv1.IdlePolicy) time.Duration {
	return min(max(policy.After.Duration/10, time.Second), LongestPoll)
}

// Facts is what the decision depends on.
type Facts struct {
	Now time.Time
	// Policy is nil if none is in force: the spec has none or is invalid, or the cluster is Suspended.
	Policy    *rayv1.IdlePolicy
	Suspended bool
	// Status is the cluster's stored one, and Activity the head's latest answer.
	Status   *rayv1.RayClusterStatus
	Activity ray.Activity
}

// Decision is where a cluster stands with its policy.
type Decision struct {
	// Activity goes into status.
	Activity *rayv1.ActivityStatus
	// Notice is the cause of the IdleShutdown condition, or nil.
	Notice *cause.Cause
	// Shutdown is set once the notice has stood for its time.
	Shutdown *Shutdown
}

// Shutdown is an action that is due, and its reason.
type Shutdown struct {
	Action rayv1.IdleAction
	Why    cause.Cause
}

// Decide counts the time in which the head could not be asked as use.
func Decide(f Facts) Decision {
	announced := meta.FindStatusCondition(f.Status.Conditions, rayv1.ConditionIdleShutdown)
	switch {
	case f.Suspended && announced != nil:
		return Decision{Notice: cause.New(reasons.SuspendedWhenIdle, "The cluster was idle: set spec.suspend to false to resume it")}
	case f.Policy == nil:
		return Decision{}
	case f.Activity.Asked.IsZero():
		return f.unchanged(announced) // the operator has just started
	}

	decision := Decision{Activity: f.activityStatus()}
	if decision.Activity.State != rayv1.ActivityIdle {
		return decision
	}
	idleSince := decision.Activity.LastActivityTime.Time
	deadline := idleSince.Add(f.Policy.After.Duration)
	if f.Now.Before(deadline.Add(-f.noticePeriod())) {
		return decision
	}

	decision.Notice = f.notice(idleSince)
	if f.noticeHasStood(announced, decision.Notice) && f.seenIdleAfter(deadline) {
		decision.Shutdown = f.shutdown()
	}
	return decision
}

func (f Facts) unchanged(announced *metav1.Condition) Decision {
	decision := Decision{Activity: f.Status.Activity}
	if announced != nil {
		decision.Notice = cause.New(announced.Reason, announced.Message)
	}
	return decision
}

func (f Facts) activityStatus() *rayv1.ActivityStatus {
	stored := cmp.Or(f.Status.Activity, &rayv1.ActivityStatus{})
	status := &rayv1.ActivityStatus{
		State:            rayv1.ActivityIdle,
		Message:          cmp.Or(f.Activity.Failure, f.Activity.Busy),
		LastActivityTime: stored.LastActivityTime,
	}
	if f.Activity.Failure != "" {
		status.State = rayv1.ActivityUnknown
		return status
	}
	if f.Activity.Busy != "" {
		status.State = rayv1.ActivityBusy
	}
	if stored.State != status.State || status.LastActivityTime == nil {
		status.LastActivityTime = asStored(f.Now)
	}

	// A short job can come and go between two questions.
	lastEnd := asStored(f.Activity.LastEnd)
	if status.State == rayv1.ActivityIdle && status.LastActivityTime.Before(lastEnd) {
		status.LastActivityTime = lastEnd
	}
	return status
}

// asStored rounds a time as the API server does, so that a status that was read back compares equal.
func asStored(moment time.Time) *metav1.Time { return new(metav1.NewTime(moment).Rfc3339Copy()) }

func (f Facts) action() rayv1.IdleAction { return cmp.Or(f.Policy.Action, rayv1.IdleSuspend) }

func (f Facts) noticePeriod() time.Duration { return min(f.Policy.After.Duration/4, longestNotice) }

func (f Facts) notice(idleSince time.Time) *cause.Cause {
	return cause.Newf(reasons.IdleShutdownImminent,
		"The cluster has been idle since %s. Unless it is used, spec.idlePolicy applies the action %s after %s",
		idleSince.UTC().Format(time.RFC3339), f.action(), f.Policy.After.Duration)
}

func (f Facts) noticeHasStood(announced *metav1.Condition, notice *cause.Cause) bool {
	if announced == nil || announced.Reason != notice.Reason || announced.Message != notice.Message {
		return false
	}
	return !f.Now.Before(announced.LastTransitionTime.Add(f.noticePeriod()))
}

func (f Facts) seenIdleAfter(deadline time.Time) bool {
	fresh := f.Now.Sub(f.Activity.Asked) < freshAnswer
	return fresh && !f.Activity.Asked.Before(deadline)
}

func (f Facts) shutdown() *Shutdown {
	reason := reasons.SuspendedWhenIdle
	if f.action() == rayv1.IdleDelete {
		reason = reasons.DeletedWhenIdle
	}
	why := cause.Newf(reason, "Nothing has used the cluster for %s", f.Policy.After.Duration)
	return &Shutdown{Action: f.action(), Why: *why}
}
