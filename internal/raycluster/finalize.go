package raycluster

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	defaultCleanupTimeout = 300
	cleanupRetry          = 2 * time.Second
	// unownedJobTTL removes a clean-up Job that could not be given an owner.
	unownedJobTTL = 60
)

func (r *Reconciler) needsFinalizer(cluster *rayv1.RayCluster) bool {
	return r.config.RedisCleanup && rayspec.UsesRedis(cluster) && !slices.Contains(cluster.Finalizers, rayv1.FinalizerRedisCleanup)
}

// finalize removes a deleted cluster's keys from Redis, and lets it go whether or not that works. The garbage
// collector removes its children.
func (r *Reconciler) finalize(ctx context.Context, cluster *rayv1.RayCluster) (reconcile.Result, error) {
	at := slices.Index(cluster.Finalizers, rayv1.FinalizerRedisCleanup)
	if at < 0 {
		return reconcile.Result{}, nil
	}
	p, err := r.observe(ctx, cluster)
	if err != nil {
		return reconcile.Result{}, err
	}
	seconds, err := strconv.ParseInt(cluster.Annotations[rayv1.AnnotationCleanupTimeout], 10, 32)
	if err != nil || seconds < 1 {
		seconds = defaultCleanupTimeout
	}
	waiting, left := p.cleanRedis(ctx)
	if waiting != "" {
		if p.alarm.Await(cluster.DeletionTimestamp.Add(time.Duration(seconds)*time.Second), p.now) {
			return p.alarm.Result(p.now), nil
		}
		left = fmt.Sprintf("after %d s, %s", seconds, waiting)
	}
	if err := finalizer.Remove(ctx, r.Client, cluster, rayv1.FinalizerRedisCleanup); err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	if waiting != "" {
		p.warn(ctx, "ForceDeletedStuckCluster", "The Redis clean-up timed out "+left)
	}
	if left != "" {
		p.warn(ctx, "RedisKeysLeftBehind", fmt.Sprintf("Redis may still have keys that start with RAY%s@: %s", rayspec.StorageNamespace(cluster), left))
	}
	return reconcile.Result{}, nil
}

// cleanRedis says what the clean-up is waiting for, or else why it has left the keys. Both are empty once they are gone.
func (p *pass) cleanRedis(ctx context.Context) (waiting, left string) {
	if rayspec.UsesRocksDB(&p.cluster.Spec) {
		return "", ""
	}
	if left = p.cleanupObstacle(ctx); left != "" {
		return "", left
	}
	job := p.build.CleanupJob()
	if slices.Contains(p.cluster.Finalizers, metav1.FinalizerDeleteDependents) {
		job.OwnerReferences, job.Spec.TTLSecondsAfterFinished = nil, new(int32(unownedJobTTL)) // the garbage collector would take it at once
	}
	retry := func(err error) (string, string) {
		p.alarm.At(p.now.Add(cleanupRetry))
		return err.Error(), ""
	}
	if live, err := apply.Find[batchv1.Job](ctx, p.Get, job.Namespace, job.Name); err != nil {
		return retry(err)
	} else if live != nil && !live.CreationTimestamp.Before(p.cluster.DeletionTimestamp) {
		return cleanupVerdict(live)
	}

	if err := inBatches(staying(p.pods), func(pod *corev1.Pod) error { return p.deletePod(ctx, pod, true) }); err != nil {
		return retry(err)
	}
	// A head would write its keys again. Meanwhile a dry run tells whether the wait is of any use.
	lingering, err := p.census.hasHead(ctx, p.cluster)
	if err != nil {
		return retry(err)
	}
	lingering = lingering || slices.ContainsFunc(p.heads, func(head *corev1.Pod) bool { return !ended(head) })
	var options []client.CreateOption
	if lingering {
		options = append(options, client.DryRunAll)
	}
	switch err := p.Client.Create(ctx, job, options...); {
	case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) && !overQuota(err):
		p.warn(ctx, "FailedToCreateRedisCleanupJob", err.Error())
		return "", "the clean-up Job cannot be created: " + err.Error()
	case err != nil:
		return retry(err)
	case lingering:
		return "the head has not terminated", ""
	}
	p.announce(ctx, "CreatedRedisCleanupJob", "Created Job "+job.Name)
	return cleanupVerdict(job)
}

// cleanupObstacle is why no clean-up is to be tried, or empty.
func (p *pass) cleanupObstacle(ctx context.Context) string {
	switch {
	case !p.config.RedisCleanup:
		return "ENABLE_GCS_FT_REDIS_CLEANUP is false"
	case slices.Contains(p.cluster.Finalizers, metav1.FinalizerOrphanDependents):
		return "the cluster's pods are left running"
	case !rayspec.UsesRedis(p.cluster) || len(p.cluster.Spec.HeadGroupSpec.Template.Spec.Containers) == 0:
		return "the spec no longer says how to reach Redis"
	}
	// The two clusters of a RayService's upgrade share a storage namespace that its spec fixes.
	var neighbours rayv1.RayClusterList
	_ = p.Client.List(ctx, &neighbours, client.InNamespace(p.cluster.Namespace), client.UnsafeDisableDeepCopy)
	for i := range neighbours.Items {
		if other := &neighbours.Items[i]; other.DeletionTimestamp == nil && (desired.Builder{Cluster: other}).StoreID() == p.build.StoreID() {
			return "RayCluster " + other.Name + " uses them too"
		}
	}
	return ""
}

func cleanupVerdict(job *batchv1.Job) (waiting, left string) {
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			return "", ""
		case condition.Type == batchv1.JobFailed || condition.Type == batchv1.JobFailureTarget:
			return "", fmt.Sprintf("Job %s failed: %s", job.Name, condition.Message)
		}
	}
	return "Job " + job.Name + " has not ended", ""
}
