package rayservice

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/rayspec"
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

// addFinalizer says in Degraded if admission is in the way, since the service gets no other status until then.
func (r *reconciler) addFinalizer(ctx context.Context, service *rayv1.RayService) (reconcile.Result, error) {
	refusal, err := r.finalizers.Add(ctx, r.Client, service, rayv1.FinalizerRayService)
	if refusal.Why == nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	why := withoutCredentials(service, refusal.Why)
	status := service.Status.DeepCopy()
	status.Reason = why.Reason
	status.Message = why.Message
	health.Flag(&status.Conditions, rayv1.ConditionDegraded, why, service.Generation, time.Now())
	return refusal.Retry, apply.IgnoreStale(r.report(ctx, service, &plan{status: status}))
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
	if !next.removeFinalizer {
		return reconcile.Result{}, r.reportStuck(ctx, service, whyClusterStuck(clusters))
	}

	refusal, err := r.finalizers.Remove(ctx, r.Client, service, rayv1.FinalizerRayService)
	if refusal.Why == nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	return refusal.Retry, r.reportStuck(ctx, service, withoutCredentials(service, refusal.Why))
}

// withoutCredentials is for a refusal of the service itself, which may quote its Serve config.
func withoutCredentials(service *rayv1.RayService, why *cause.Cause) *cause.Cause {
	config, _ := rayspec.ServeConfig(&service.Spec) // as in a snapshot, one that cannot be parsed counts as empty
	return cause.New(why.Reason, sanitize(why.Message, credentialsIn(config)))
}

// whyClusterStuck is nil unless admission keeps a finalizer on one of the clusters.
func whyClusterStuck(clusters []*rayv1.RayCluster) *cause.Cause {
	for _, cluster := range clusters {
		if why := finalizer.WhyStuck(cluster.Status.Conditions); why != nil {
			return cause.Newf(why.Reason, "RayCluster %s: %s", cluster.Name, why.Message)
		}
	}
	return nil
}

// reportStuck says why a deleted service cannot go, or with no cause takes that back.
func (r *reconciler) reportStuck(ctx context.Context, service *rayv1.RayService, why *cause.Cause) error {
	status := service.Status.DeepCopy()
	finalizer.FlagStuck(&status.Conditions, why, service.Generation)
	if equality.Semantic.DeepEqual(&service.Status, status) {
		return nil
	}
	return apply.IgnoreStale(r.statuses.Write(ctx, r.Client, service, status))
}
