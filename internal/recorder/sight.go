package recorder

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// sight is what the caches show of a run at one time. Its objects are the caches' own, and must not be changed.
type sight struct {
	now time.Time
	// isGone tells that the subject is. job is then as it was last seen, or nil.
	isGone bool
	job    *rayv1.RayJob
	// own has the clusters that belong to the run, and still exist.
	own []*rayv1.RayCluster
	// cluster is the one that the latest attempt is on, or nil. It is not among own if it is shared.
	cluster  *rayv1.RayCluster
	isShared bool
	// pods are those of the run's own clusters, and its submitters.
	pods []*corev1.Pod
}

func (s *sight) hasLivePods() bool {
	return slices.ContainsFunc(s.pods, func(pod *corev1.Pod) bool { return !podstate.Ended(pod) })
}

// look shows its interest in each thing before it reads it, so that no change falls between the two.
func (r *run) look(ctx context.Context) (*sight, error) {
	seen := &sight{now: time.Now()}
	wanted := map[topic]bool{}
	want := func(about topic) {
		wanted[about] = true
		r.showInterest(about)
	}

	want(topic(r.uid))
	if err := r.lookAtSubject(ctx, seen); err != nil {
		return nil, err
	}
	if err := r.lookAtClusters(ctx, seen, want); err != nil {
		return nil, err
	}
	if err := r.lookAtSubmitters(ctx, seen, want); err != nil {
		return nil, err
	}
	for _, pod := range seen.pods {
		want(topic(pod.UID))
	}

	for about := range r.topics {
		if !wanted[about] {
			r.interests.remove(about, r)
			delete(r.topics, about)
		}
	}
	return seen, nil
}

func (r *run) showInterest(about topic) {
	if !r.topics[about] {
		r.topics[about] = true
		r.interests.add(about, r)
	}
}

// loseInterest wakes the runs that may be waiting for this one's last snapshot.
func (r *run) loseInterest() {
	for about := range r.topics {
		r.interests.remove(about, r)
		for _, other := range r.interests.in(about) {
			other.inbox.wake()
		}
	}
}

func (r *run) lookAtSubject(ctx context.Context, seen *sight) error {
	object, err := r.find(ctx, r.cached)
	if err != nil {
		return err
	}
	if object != nil {
		r.object = object
	}
	seen.isGone = object == nil

	for _, last := range r.told.gone {
		if last.GetUID() == r.uid {
			r.object = last
		}
	}
	// An object without finalizers goes with no mark.
	if seen.isGone && r.object != nil && r.object.GetDeletionTimestamp() == nil {
		r.object = r.object.DeepCopyObject().(client.Object)
		r.object.SetDeletionTimestamp(&metav1.Time{Time: seen.now})
	}
	seen.job, _ = r.object.(*rayv1.RayJob)
	return nil
}

func (r *run) lookAtClusters(ctx context.Context, seen *sight, want func(topic)) error {
	var own rayv1.RayClusterList
	err := r.cached.List(ctx, &own, client.InNamespace(r.namespace), client.MatchingFields{byRun: string(r.uid)},
		client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	for _, known := range r.clusters {
		known.isGone = true
	}
	for i := range own.Items {
		cluster := &own.Items[i]
		seen.own = append(seen.own, cluster)
		if r.clusters[cluster.UID] == nil && isJustTaken(cluster, seen.job) {
			continue
		}
		r.clusters[cluster.UID] = &knownCluster{RayCluster: cluster}
		if seen.job == nil || cluster.Name == seen.job.Status.RayClusterName {
			seen.cluster = cluster
		}
	}

	for uid, known := range r.clusters {
		want(topic(uid))
		want(podsOf(uid))
		pods, err := r.podsIn(ctx, known.RayCluster)
		if err != nil {
			return err
		}
		if known.isGone && len(pods) == 0 {
			delete(r.clusters, uid)
		}
		seen.pods = append(seen.pods, pods...)
	}
	return r.lookAtSharedCluster(ctx, seen, want)
}

// isJustTaken reports whether a job's status has yet to name a cluster from its pool. The pods belong to no attempt so far.
func isJustTaken(cluster *rayv1.RayCluster, job *rayv1.RayJob) bool {
	if job == nil || !rayspec.UsesPool(&job.Spec) {
		return false
	}
	return cluster.Name != job.Status.RayClusterName && cluster.DeletionTimestamp == nil
}

func (r *run) lookAtSharedCluster(ctx context.Context, seen *sight, want func(topic)) error {
	if seen.job == nil || !rayspec.SharesCluster(&seen.job.Spec) || seen.job.Status.RayClusterName == "" {
		return nil
	}
	seen.isShared = true
	cluster := &rayv1.RayCluster{}
	name := types.NamespacedName{Namespace: r.namespace, Name: seen.job.Status.RayClusterName}
	if err := r.cached.Get(ctx, name, cluster, client.UnsafeDisableDeepCopy); err != nil {
		return client.IgnoreNotFound(err)
	}
	want(topic(cluster.UID))
	seen.cluster = cluster
	return nil
}

func (r *recorder) podsIn(ctx context.Context, cluster *rayv1.RayCluster) ([]*corev1.Pod, error) {
	var list corev1.PodList
	if err := r.cached.List(ctx, &list, caching.InCluster(cluster)...); err != nil {
		return nil, err
	}
	var pods []*corev1.Pod
	for i := range list.Items {
		if metav1.IsControlledBy(&list.Items[i], cluster) {
			pods = append(pods, &list.Items[i])
		}
	}
	return pods, nil
}

func (r *run) lookAtSubmitters(ctx context.Context, seen *sight, want func(topic)) error {
	if seen.job == nil {
		return nil
	}
	want(submittersOf(r.namespace, r.name))
	var list corev1.PodList
	err := r.submitters.List(ctx, &list, client.InNamespace(r.namespace), client.MatchingFields{byJob: r.name},
		client.UnsafeDisableDeepCopy)
	for i := range list.Items {
		if isSubmitterOf(seen.job, &list.Items[i]) {
			seen.pods = append(seen.pods, &list.Items[i])
		}
	}
	return err
}

// isSubmitterOf tells a job's submitters from those of an earlier or a later job of the same name.
func isSubmitterOf(job *rayv1.RayJob, pod *corev1.Pod) bool {
	isEarlier := pod.CreationTimestamp.Before(&job.CreationTimestamp)
	isLater := job.DeletionTimestamp != nil && job.DeletionTimestamp.Before(&pod.CreationTimestamp)
	return !isEarlier && !isLater
}
