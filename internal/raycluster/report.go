package raycluster

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/metrics"
)

// gatherProgress is how long a change of counts or wording waits for the next one, to share its write.
const gatherProgress = time.Second

// announcedConditions get a Warning event when they appear or their message changes.
var announcedConditions = []string{
	rayv1.ConditionSpecInvalid, rayv1.ConditionSpecWarning, rayv1.ConditionRestartRequired,
	rayv1.ConditionCertificateExpiring, rayv1.ConditionDashboardUnprotected, rayv1.ConditionTrafficBlocked, rayv1.ConditionDrifted,
}

// report writes the status if it has changed, and then announces what is new in it.
func (p *pass) report(ctx context.Context, plan *plan) error {
	if plan.createHead || len(plan.creations)+len(plan.deletions) > 0 {
		if err := p.observePods(ctx); err != nil {
			return err
		}
	}
	before, after := &p.cluster.Status, summarize(p.snapshot, plan.failures)
	if equality.Semantic.DeepEqual(before, after) {
		p.memory.heldSince = time.Time{}
		return nil
	}
	if p.memory.heldSince.IsZero() {
		p.memory.heldSince = p.now
	}
	if due := p.memory.heldSince.Add(gatherProgress); p.now.Before(due) && onlyProgress(before, after) {
		p.alarm.At(due)
		return nil
	}

	after.LastUpdateTime = new(metav1.NewTime(p.now))
	err := p.statuses.Write(ctx, p.Client, p.cluster, after)
	if apierrors.IsConflict(err) {
		return nil // the newer object is on its way, and wakes the cluster
	} else if err != nil {
		return client.IgnoreNotFound(err)
	}
	p.memory.heldSince = time.Time{}
	p.announceChanges(ctx, before, after)
	return nil
}

// onlyProgress reports whether a change of status can wait: nobody acts on it, and nothing is lost if it is dropped.
func onlyProgress(before, after *rayv1.RayClusterStatus) bool {
	return before.ObservedGeneration == after.ObservedGeneration && before.State == after.State &&
		equality.Semantic.DeepEqual(before.Activity, after.Activity) &&
		before.Head.Created == after.Head.Created && before.Head.Lost == after.Head.Lost &&
		equality.Semantic.DeepEqual(before.Head.LastFailure, after.Head.LastFailure) &&
		slices.EqualFunc(before.WorkerGroups, after.WorkerGroups, func(a, b rayv1.WorkerGroupStatus) bool {
			return equality.Semantic.DeepEqual(a.LastFailure, b.LastFailure)
		}) &&
		slices.EqualFunc(before.Conditions, after.Conditions, func(a, b metav1.Condition) bool {
			return a.Type == b.Type && (a.Status == b.Status || a.Type == rayv1.ConditionHeadPodReady && b.Status == metav1.ConditionTrue)
		})
}

func (p *pass) announceChanges(ctx context.Context, before, after *rayv1.RayClusterStatus) {
	for _, now := range after.Conditions {
		was := meta.FindStatusCondition(before.Conditions, now.Type)
		if was != nil && was.Status == now.Status && was.Message == now.Message {
			continue
		}
		if now.Type == rayv1.ConditionProvisioned && now.Status == metav1.ConditionTrue && was != nil && was.Status != now.Status {
			began := p.cluster.CreationTimestamp
			if resumed := meta.FindStatusCondition(after.Conditions, rayv1.ConditionSuspended); resumed != nil && len(after.StateTransitionTimes) > 1 {
				began = resumed.LastTransitionTime
			}
			metrics.TimeToReady.WithLabelValues(rayv1.KindRayCluster).Observe(p.now.Sub(began.Time).Seconds())
		}
		if slices.Contains(announcedConditions, now.Type) || now.Reason == reasonAccountNotFound || now.Reason == reasonIdleWarning {
			p.warn(ctx, now.Reason, now.Message)
		} else if now.Reason == reasonRollingHalted && now.Type == rayv1.ConditionPodsOutdated && (was == nil || was.Reason != now.Reason) {
			p.warn(ctx, now.Reason, now.Message)
		} else if now.Reason == reasonCertsPending && (was == nil || was.Reason != now.Reason) {
			p.announce(ctx, now.Reason, now.Message)
		} else if now.Type == rayv1.ConditionReady && (was == nil || was.Status != now.Status) {
			log.FromContext(ctx).Info("Readiness changed", "ready", now.Status, "reason", now.Reason)
		}
	}
}
