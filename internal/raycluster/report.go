package raycluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/pace"
	"github.com/heliostat/heliostat/internal/reasons"
)

// gatherProgress is how long a change of counts or wording waits for the next one, to share its write.
// A large cluster waits longer, since the wait ends in a pass.
const gatherProgress = time.Second

// warningConditions get a Warning event when they appear or their message changes.
var warningConditions = []string{
	rayv1.ConditionSpecInvalid,
	rayv1.ConditionSpecWarning,
	rayv1.ConditionRestartRequired,
	rayv1.ConditionCertificateExpiring,
	rayv1.ConditionDashboardUnprotected,
	rayv1.ConditionTrafficBlocked,
	rayv1.ConditionDrifted,
}

// warningReasons get one in the same way, whichever condition has them.
var warningReasons = []string{reasons.AutoscalerServiceAccountNotFound, reasons.IdleShutdownImminent}

// report writes the status if it has changed, and then announces what is new in it.
func (p *pass) report(ctx context.Context, plan *podPlan) error {
	acted, err := p.stateAfter(ctx, plan)
	if err != nil {
		return err
	}
	before := &p.cluster.Status
	after := summarize(acted, plan.failures)
	p.setDemands(acted, after)
	if equality.Semantic.DeepEqual(before, after) {
		p.memory.statusHeldSince = time.Time{}
		return nil
	}

	p.memory.statusHeldSince = cmp.Or(p.memory.statusHeldSince, p.now)
	due := p.memory.statusHeldSince.Add(pace.Gather(len(p.pods), gatherProgress))
	if p.now.Before(due) && onlyProgress(before, after) {
		p.alarm.At(due)
		return nil
	}

	after.LastUpdateTime = new(metav1.NewTime(p.now))
	if err := p.statuses.Write(ctx, p.Client, p.cluster, after); err != nil {
		return apply.IgnoreStale(err)
	}
	p.memory.statusHeldSince = time.Time{}
	p.measureTimeToReady(before, after)
	p.noteWrittenDemands(before.Demands, after.Demands)
	p.announceChanges(ctx, before, after)
	return nil
}

// reportDisruptionsFirst writes new disruptions before any pod is deleted, since the pod is their only other trace.
func (p *pass) reportDisruptionsFirst(ctx context.Context, plan *podPlan) error {
	if !plan.deletesPods() {
		return nil
	}
	before := &p.cluster.Status
	after := before.DeepCopy()
	p.setDisruptions(after)
	if len(newDisruptions(before, after)) == 0 {
		return nil
	}

	err := p.statuses.Write(ctx, p.Client, p.cluster, after)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return nil // such a refusal lasts, and the pods must heal all the same
	}
	if err != nil {
		return err
	}
	p.announceChanges(ctx, before, after)
	p.cluster.Status = *after
	return nil
}

// stateAfter copies the snapshot, with the pods and the refusals that acting has left.
func (p *pass) stateAfter(ctx context.Context, plan *podPlan) (state, error) {
	after := *p.snapshot
	after.refusals = p.memory.refusals
	if plan.changesPods() {
		pods, err := p.observePods(ctx, p.cluster, p.memory)
		if err != nil {
			return state{}, err
		}
		after.observedPods = pods
	}
	return state{snapshot: &after, childOutcome: p.provided}, nil
}

// onlyProgress reports whether a change of status can wait: nobody acts on it, and nothing is lost if it is dropped.
func onlyProgress(before, after *rayv1.RayClusterStatus) bool {
	sameStage := before.ObservedGeneration == after.ObservedGeneration &&
		before.State == after.State &&
		equality.Semantic.DeepEqual(before.Activity, after.Activity)
	sameHead := before.Head.Created == after.Head.Created &&
		before.Head.Lost == after.Head.Lost &&
		equality.Semantic.DeepEqual(before.Head.LastFailure, after.Head.LastFailure)
	sameFailures := slices.EqualFunc(before.WorkerGroups, after.WorkerGroups, func(a, b rayv1.WorkerGroupStatus) bool {
		return equality.Semantic.DeepEqual(a.LastFailure, b.LastFailure)
	})
	sameRecords := sameFailures && len(newDisruptions(before, after)) == 0
	return sameStage && sameHead && sameRecords && slices.EqualFunc(before.Conditions, after.Conditions, conditionCanWait)
}

func conditionCanWait(before, after metav1.Condition) bool {
	if before.Type != after.Type {
		return false
	}
	headBecameReady := after.Type == rayv1.ConditionHeadPodReady && after.Status == metav1.ConditionTrue
	return before.Status == after.Status || headBecameReady
}

func (p *pass) measureTimeToReady(before, after *rayv1.RayClusterStatus) {
	becameReady := meta.IsStatusConditionFalse(before.Conditions, rayv1.ConditionProvisioned) &&
		meta.IsStatusConditionTrue(after.Conditions, rayv1.ConditionProvisioned)
	if !becameReady {
		return
	}
	began := p.cluster.CreationTimestamp
	wasSuspended := len(after.StateTransitionTimes) > 1
	if resumed := meta.FindStatusCondition(after.Conditions, rayv1.ConditionSuspended); resumed != nil && wasSuspended {
		began = resumed.LastTransitionTime
	}
	metrics.TimeToReady.WithLabelValues(rayv1.KindRayCluster).Observe(p.now.Sub(began.Time).Seconds())
}

func (p *pass) announceChanges(ctx context.Context, before, after *rayv1.RayClusterStatus) {
	for _, disruption := range newDisruptions(before, after) {
		p.warn(ctx, disruption.Reason, disruption.Message)
	}
	for _, now := range after.Conditions {
		was := cmp.Or(meta.FindStatusCondition(before.Conditions, now.Type), &metav1.Condition{})
		if was.Status != now.Status || was.Message != now.Message {
			p.announceCondition(ctx, *was, now)
		}
	}
}

func (p *pass) announceCondition(ctx context.Context, was, now metav1.Condition) {
	newReason := was.Reason != now.Reason
	rollingHalted := now.Type == rayv1.ConditionPodsOutdated && now.Reason == reasons.RollingUpdateHalted
	switch {
	case slices.Contains(warningConditions, now.Type), slices.Contains(warningReasons, now.Reason):
		p.warn(ctx, now.Reason, now.Message)
	case rollingHalted && newReason:
		p.warn(ctx, now.Reason, now.Message)
	case now.Reason == reasons.MTLSCertsNotReady && newReason:
		p.announce(ctx, now.Reason, now.Message)
	case now.Type == rayv1.ConditionReady && was.Status != now.Status:
		log.FromContext(ctx).Info("Readiness changed", "ready", now.Status, "reason", now.Reason)
	}
}
