package rayjob

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/reasons"
)

// takeCluster makes the job the cluster's owner, in one write that fails if the cluster has changed since it was read.
// Losing it to another job is no error.
func (r *reconciler) takeCluster(ctx context.Context, cluster *rayv1.RayCluster, b desired.JobBuilder) error {
	taken := b.Taken(cluster)
	target, patch, err := apply.LockedPatchOf(r.Client, cluster, map[string]any{
		"/metadata/ownerReferences": taken.OwnerReferences,
		"/metadata/labels":          taken.Labels,
		"/metadata/annotations":     taken.Annotations,
	})
	if err != nil {
		return err
	}
	if err := r.Client.Patch(ctx, target, patch); err != nil {
		return apply.IgnoreStale(err)
	}

	// If admission has put the old owner back, the job would otherwise try again without pause.
	if !metav1.IsControlledBy(target, b.Job) {
		return admission.ChangedError(rayv1.KindRayCluster, []string{"metadata.ownerReferences"})
	}
	return nil
}

// announceTake sends the event, and records the metrics, for a cluster that status has just come to name.
func (r *reconciler) announceTake(job *rayv1.RayJob, status *rayv1.RayJobStatus) {
	if status.Pool == nil || status.RayClusterName == "" || status.RayClusterName == job.Status.RayClusterName {
		return
	}
	pool := client.ObjectKey{Namespace: job.Namespace, Name: status.Pool.Name}
	metrics.CountTake(pool, status.Pool.Warm, time.Since(status.Pool.QueuedTime.Time).Seconds())

	state := "was still starting"
	if status.Pool.Warm {
		state = "was ready"
	}
	message := "Took RayCluster " + status.RayClusterName + " from RayClusterPool " + pool.Name + ". It " + state
	r.events.Normal(job, reasons.TookRayCluster, message)
}
