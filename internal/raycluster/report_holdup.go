package raycluster

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/health"
)

// addFinalizer says in Ready if admission is in the way, since the cluster gets no other status until then.
func (r *Reconciler) addFinalizer(ctx context.Context, cluster *rayv1.RayCluster) (reconcile.Result, error) {
	refusal, err := r.finalizers.Add(ctx, r.Client, cluster, rayv1.FinalizerRedisCleanup)
	if refusal.Why == nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}

	status := cluster.Status.DeepCopy()
	status.Reason = refusal.Why.Message
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type:               rayv1.ConditionReady,
		Status:             metav1.ConditionFalse,
		Reason:             refusal.Why.Reason,
		Message:            refusal.Why.Message,
		ObservedGeneration: cluster.Generation,
	})
	return refusal.Retry, r.writeIfChanged(ctx, cluster, status)
}

// reportStuck says why a deleted cluster cannot go, or with no cause takes that back.
func (r *Reconciler) reportStuck(ctx context.Context, cluster *rayv1.RayCluster, why *cause.Cause) error {
	status := cluster.Status.DeepCopy()
	finalizer.FlagStuck(&status.Conditions, why, cluster.Generation)
	return r.writeIfChanged(ctx, cluster, status)
}

// reportCleanupRequest keeps JobHeldUp while a quota or a mutation is in the way of the clean-up Job.
func (p *pass) reportCleanupRequest(ctx context.Context, err error) {
	var why *cause.Cause
	if admission.Reason(err) != "" || apply.OverQuota(err) {
		why = new(cleanupTask.causeOfRefusal(fmt.Errorf("the Redis clean-up Job: %w", err)))
	}
	status := p.cluster.Status.DeepCopy()
	health.Flag(&status.Conditions, rayv1.ConditionJobHeldUp, why, p.cluster.Generation, time.Now())

	// The deletion must go on even if its status cannot be written.
	_ = p.writeIfChanged(ctx, p.cluster, status)
}

func (r *Reconciler) writeIfChanged(ctx context.Context, cluster *rayv1.RayCluster, status *rayv1.RayClusterStatus) error {
	if equality.Semantic.DeepEqual(&cluster.Status, status) {
		return nil
	}
	return apply.IgnoreStale(r.statuses.Write(ctx, r.Client, cluster, status))
}
