package recorder

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// learnFromPool stands in for the rayClusterSpec that a pool's job lacks. The job's status quotes its log for longer
// than its cluster lasts, and this process may never have seen that cluster.
func (r *run) learnFromPool(ctx context.Context, job *rayv1.RayJob) error {
	if job == nil || !rayspec.UsesPool(&job.Spec) {
		return nil
	}
	return errors.Join(r.learnFromTemplate(ctx, rayspec.PoolOf(&job.Spec)), r.learnFromStoredClusters(ctx))
}

// learnFromTemplate reads past the caches, which would not start without the pools' CRD.
func (r *run) learnFromTemplate(ctx context.Context, name string) error {
	pool := &poolv1.RayClusterPool{}
	err := r.live.Get(ctx, types.NamespacedName{Namespace: r.namespace, Name: name}, pool)
	if meta.IsNoMatchError(err) {
		return nil
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	return r.learnFrom(ctx, &rayv1.RayCluster{Spec: pool.Spec.RayClusterSpec})
}

// learnFromStoredClusters covers a pool that has been edited or deleted since an earlier process recorded an attempt.
func (r *run) learnFromStoredClusters(ctx context.Context) error {
	if r.secrets.isComplete {
		return nil // this process has read them, and has seen every later cluster itself
	}
	stored, err := r.Store.Objects(ctx, r.key())
	if err != nil && !errors.Is(err, historystore.ErrNotFound) {
		return err
	}

	named := secretKeys{}
	for _, item := range stored.Items {
		cluster := &rayv1.RayCluster{}
		if json.Unmarshal(item, cluster) == nil && cluster.Kind == rayv1.KindRayCluster {
			named.addCluster(&cluster.Spec)
		}
	}
	return r.learnNamed(ctx, named)
}
