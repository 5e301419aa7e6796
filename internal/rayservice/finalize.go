package rayservice

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/reasons"
)

// finalization is the next step for a service that is being deleted.
type finalization struct {
	deleteClusters  []*rayv1.RayCluster
	removeFinalizer bool
}

// planFinalization deletes the clusters without the deletion delay, and lets the service go once they are gone.
// A deletion that is to orphan the clusters leaves them alone.
func planFinalization(service *rayv1.RayService, clusters []*rayv1.RayCluster) finalization {
	if !finalizer.Has(service, rayv1.FinalizerRayService) {
		return finalization{}
	}
	if len(clusters) == 0 || finalizer.Has(service, metav1.FinalizerOrphanDependents) {
		return finalization{removeFinalizer: true}
	}

	var next finalization
	for _, cluster := range clusters {
		if cluster.DeletionTimestamp == nil {
			next.deleteClusters = append(next.deleteClusters, cluster)
		}
	}
	return next
}

func (r *reconciler) addFinalizer(ctx context.Context, service *rayv1.RayService) error {
	return apply.IgnoreStale(finalizer.Add(ctx, r.Client, service, rayv1.FinalizerRayService))
}

func (r *reconciler) finalize(ctx context.Context, service *rayv1.RayService) (reconcile.Result, error) {
	r.poller.Forget(client.ObjectKeyFromObject(service))
	r.nodes.Forget(client.ObjectKeyFromObject(service))

	clusters, err := r.clustersOf(ctx, service)
	if err != nil {
		return reconcile.Result{}, err
	}

	next := planFinalization(service, clusters)
	for _, cluster := range next.deleteClusters {
		if err := r.Delete(ctx, cluster); err != nil {
			why := cause.FromError(reasons.Refused(apply.Delete, rayv1.KindRayCluster), err)
			r.events.Warning(service, why.Reason, why.Message)
			retry := alarm.Alarm{Next: r.refusals.Refused(service, *why, time.Now())}
			return retry.Result(time.Now()), nil
		}
	}
	if next.removeFinalizer {
		err = finalizer.Remove(ctx, r.Client, service, rayv1.FinalizerRayService)
	}
	return reconcile.Result{}, apply.IgnoreStale(err)
}
