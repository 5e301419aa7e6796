package rayjob

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
)

// syncGang keeps the job's Volcano PodGroup the size of what the job runs, from before its cluster until after it.
// Every other scheduler's objects belong to the cluster.
func (r *reconciler) syncGang(ctx context.Context, s *snapshot, p *plan, b desired.JobBuilder) error {
	if r.config.GangScheduler() != config.Volcano || s.job.DecodeError != "" {
		return nil
	}
	missing := r.optional.Require(ctx, desired.VolcanoGroupKind, s.job.Namespace)
	cluster := s.cluster
	if p.createCluster {
		cluster = b.Cluster()
	}
	if cluster != nil && metav1.IsControlledBy(cluster, s.job) && cluster.DeletionTimestamp == nil && !ptr.Deref(cluster.Spec.Suspend, false) {
		if group := b.VolcanoGroup(cluster, finished(p.status)); group != nil {
			if missing != nil {
				return fmt.Errorf("the operator schedules gangs with Volcano, but %w", missing)
			}
			_, _, err := r.Apply(ctx, group)
			return apply.IgnoreStale(err)
		}
	}
	group := optional.ObjectOf(desired.VolcanoGroupKind)
	if missing != nil || r.Client.Get(ctx, client.ObjectKey{Namespace: s.job.Namespace, Name: b.VolcanoGroupName()}, group) != nil || !metav1.IsControlledBy(group, s.job) {
		return nil //nolint:nilerr // there is nothing of ours to release
	}
	if err := r.Delete(ctx, group); err != nil {
		r.events.Warning(s.job, "FailedToCleanupBatchScheduler", err.Error())
		p.alarm.At(s.now.Add(retryDelay))
	} else {
		r.events.Normal(s.job, "BatchSchedulerCleanedUp", "Deleted PodGroup "+group.GetName())
	}
	return nil
}
