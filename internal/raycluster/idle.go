package raycluster

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
)

const (
	reasonIdleWarning = "IdleShutdownImminent"
	longestIdleNotice = 5 * time.Minute
	longestIdlePoll   = 30 * time.Second
	// freshAnswer is the oldest answer that a cluster is shut down on.
	freshAnswer = 5 * time.Second
)

var shutdownTask = task{verb: apply.Update, kind: rayv1.KindRayCluster}

// idleness is where a cluster stands with its idlePolicy.
type idleness struct {
	status *rayv1.ActivityStatus
	// notice announces a shutdown, which is due once the notice has stood for its time.
	notice *cause
	due    bool
}

func (s *snapshot) watchesActivity() bool {
	return s.cluster.Spec.IdlePolicy != nil && s.suspension() == active && s.valid()
}

func (p *pass) observeActivity(ctx context.Context) {
	key, head := client.ObjectKeyFromObject(p.cluster), p.head()
	if !p.watchesActivity() || head == nil || !ready(head) {
		p.activities.Forget(key)
		p.activity = ray.Activity{Asked: p.now, Failure: "the head is not ready"}
		return
	}
	dashboard, err := p.dashboards.Dashboard(ctx, p.cluster, head)
	if err != nil {
		p.activity = ray.Activity{Asked: p.now, Failure: err.Error()}
		p.alarm.At(p.now.Add(longestIdlePoll))
		return
	}
	order := raypoll.ActivityOrder{Dashboard: dashboard, Interval: min(max(p.cluster.Spec.IdlePolicy.After.Duration/10, time.Second), longestIdlePoll)}
	p.activities.Follow(key, order)
	p.activity = p.activities.Latest(key, order)
}

// judgeIdleness is pure. Time in which the head could not be asked counts as use.
func (s *snapshot) judgeIdleness() idleness {
	stored, announced := s.cluster.Status.Activity, meta.FindStatusCondition(s.cluster.Status.Conditions, rayv1.ConditionIdleShutdown)
	var standing *cause
	if announced != nil {
		standing = &cause{reason: announced.Reason, message: announced.Message}
	}
	switch {
	case s.suspension() != active && standing != nil:
		return idleness{notice: &cause{reason: "SuspendedWhenIdle", message: "The cluster was idle: set spec.suspend to false to resume it"}}
	case !s.watchesActivity():
		return idleness{}
	case s.activity.Asked.IsZero():
		return idleness{status: stored, notice: standing} // the operator has just started
	}
	status := &rayv1.ActivityStatus{State: rayv1.ActivityIdle, Message: cmp.Or(s.activity.Failure, s.activity.Busy)}
	if stored != nil {
		status.LastActivityTime = stored.LastActivityTime
	}
	if s.activity.Failure != "" {
		status.State = rayv1.ActivityUnknown
		return idleness{status: status}
	}
	if s.activity.Busy != "" {
		status.State = rayv1.ActivityBusy
	}
	if stored == nil || stored.State != status.State || status.LastActivityTime == nil {
		status.LastActivityTime = new(metav1.NewTime(s.now).Rfc3339Copy())
	}
	if status.State == rayv1.ActivityBusy {
		return idleness{status: status}
	}
	// A short job can come and go between two questions.
	if end := metav1.NewTime(s.activity.LastEnd).Rfc3339Copy(); status.LastActivityTime.Before(&end) {
		status.LastActivityTime = &end
	}

	policy := s.cluster.Spec.IdlePolicy
	notice, end := min(policy.After.Duration/4, longestIdleNotice), status.LastActivityTime.Add(policy.After.Duration)
	if s.now.Before(end.Add(-notice)) {
		return idleness{status: status}
	}
	warning := &cause{reason: reasonIdleWarning, message: fmt.Sprintf("The cluster has been idle since %s. Unless it is used, spec.idlePolicy applies the action %s after %s",
		status.LastActivityTime.UTC().Format(time.RFC3339), cmp.Or(policy.Action, rayv1.IdleSuspend), policy.After.Duration)}
	due := standing != nil && *standing == *warning && !s.activity.Asked.Before(end) &&
		!s.now.Before(announced.LastTransitionTime.Add(notice)) && s.now.Sub(s.activity.Asked) < freshAnswer
	return idleness{status, warning, due}
}

// shutDownIfIdle acts only on the very version of the cluster that it has judged.
func (p *pass) shutDownIfIdle(ctx context.Context) (done bool) {
	if !p.judgeIdleness().due {
		delete(p.refusals, shutdownTask)
		return false
	}
	target := &rayv1.RayCluster{ObjectMeta: metav1.ObjectMeta{Namespace: p.cluster.Namespace, Name: p.cluster.Name}}
	var err error
	reason := "SuspendedWhenIdle"
	if p.cluster.Spec.IdlePolicy.Action == rayv1.IdleDelete {
		reason, err = "DeletedWhenIdle", p.Client.Delete(ctx, target, client.Preconditions{ResourceVersion: &p.cluster.ResourceVersion})
	} else {
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"suspend":true}}`, p.cluster.ResourceVersion)
		err = p.Client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
	}
	if err == nil {
		p.announce(ctx, reason, "Nothing has used the cluster for "+p.cluster.Spec.IdlePolicy.After.Duration.String())
	}
	return p.outcome(ctx, shutdownTask, apply.IgnoreStale(err))
}
