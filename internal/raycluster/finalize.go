package raycluster

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/kube"
)

// finalize lets a deleted cluster go, valid or not. The garbage collector removes its children.
func (r *Reconciler) finalize(ctx context.Context, cluster *rayv1.RayCluster) error {
	at := slices.Index(cluster.Finalizers, rayv1.FinalizerRedisCleanup)
	if at < 0 {
		return nil
	}
	if err := kube.PatchFinalizers(ctx, r.Client, cluster, slices.Delete(cluster.Finalizers, at, at+1)); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.events.Warning(cluster, rayv1.ConditionNotImplemented, "Redis clean-up is not implemented in this release: the cluster's keys are left in Redis")
	return nil
}
