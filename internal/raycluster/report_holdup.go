package raycluster

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/health"
)

// addFinalizer says in Ready if admission is in the way, since the cluster gets no other status until then.
func (r *Reconciler) addFinalizer(ctx context.Context, cluster *rayv1.RayCluster) error {
	err := finalizer.Add(ctx, r.Client, cluster, rayv1.FinalizerRedisCleanup)
	reason := admission.Reason(err)
	if reason == "" {
		return apply.IgnoreStale(err)
	}

	status := cluster.Status.DeepCopy()
	status.Reason = err.Error()
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type:               rayv1.ConditionReady,
		Status:             metav1.ConditionFalse,
		Reason:             reason,
		Message:            err.Error(),
		ObservedGeneration: cluster.Generation,
	})
	return cmp.Or(r.writeIfChanged(ctx, cluster, status), err)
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
