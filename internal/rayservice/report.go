package rayservice

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/reasons"
)

// upgradeEvents are the reasons that the upgrade metric counts.
var upgradeEvents = []string{
	reasons.UpgradeStarted,
	reasons.UpgradeCancelled,
	reasons.UpgradeComplete,
	reasons.RollbackStarted,
	reasons.RollbackComplete,
	reasons.RollbackImpossible,
	reasons.ProgressDeadlineExceeded,
}

// report stores the planned status if it has changed, and only then records the plan's events.
func (r *reconciler) report(ctx context.Context, service *rayv1.RayService, p *plan) error {
	if equality.Semantic.DeepEqual(&service.Status, p.status) {
		return nil
	}
	p.status.LastUpdateTime = new(metav1.Now())
	if err := r.statuses.Write(ctx, r.Client, service, p.status); err != nil {
		return err
	}

	measureTimeToReady(&service.Status, p.status)
	for _, e := range p.events {
		r.recordEvent(ctx, service, e)
	}
	return nil
}

func measureTimeToReady(before, after *rayv1.RayServiceStatus) {
	ready := meta.FindStatusCondition(before.Conditions, rayv1.ConditionReady)
	wasInitializing := ready != nil && ready.Reason == reasons.Initializing
	if wasInitializing && after.NumServeEndpoints > 0 {
		elapsed := time.Since(ready.LastTransitionTime.Time)
		metrics.TimeToReady.WithLabelValues(rayv1.KindRayService).Observe(elapsed.Seconds())
	}
}

func (r *reconciler) recordEvent(ctx context.Context, service *rayv1.RayService, e event) {
	if slices.Contains(upgradeEvents, e.reason) {
		metrics.Upgrades.WithLabelValues(e.reason).Inc()
	}

	// The message stays out of the log, because it may quote the application.
	log.FromContext(ctx).Info("Status changed", "reason", e.reason)
	if e.warning {
		r.events.Warning(service, e.reason, e.message)
	} else {
		r.events.Normal(service, e.reason, e.message)
	}
}
