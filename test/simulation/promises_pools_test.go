package simulation

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

// checkPools holds a write against the promises about pools. Like all that it calls, it needs the store locked.
func (r *run) checkPools(c change) {
	switch c.after.GetKind() {
	case rayv1.KindRayCluster:
		if c.after.labels()[rayv1.LabelPool] != "" {
			r.checkPoolCluster(c)
		}
	case rayv1.KindRayJob:
		r.checkNamedCluster(c)
	case "Pod":
		r.checkWarmPod(c)
	}
}

// takerOf is nil unless a job controls the cluster.
func takerOf(cluster *object) *metav1.OwnerReference {
	if owner := metav1.GetControllerOf(cluster); owner != nil && owner.Kind == rayv1.KindRayJob {
		return owner
	}
	return nil
}

func (c change) beginsDeletion() bool {
	return c.before != nil && c.before.GetDeletionTimestamp() == nil && (c.gone || c.after.GetDeletionTimestamp() != nil)
}

func (r *run) checkPoolCluster(c change) {
	if c.before == nil {
		r.checkMaximum(c.after)
		return
	}

	name := c.after.GetName()
	had, has := takerOf(c.before), takerOf(c.after)
	switch {
	case c.before.GetGeneration() != c.after.GetGeneration():
		r.broke("the spec of RayCluster %s has changed", name)
	case had == nil && has != nil:
		r.checkTake(c.after, has.Name)
	case had == nil:
		return
	case has == nil:
		r.broke("RayCluster %s went back to its pool", name)
	case has.UID != had.UID:
		r.broke("RayCluster %s passed from RayJob %s to RayJob %s", name, had.Name, has.Name)
	case c.beginsDeletion() && r.stillNeeds(had.Name, name):
		r.broke("RayCluster %s was deleted while RayJob %s had it", name, had.Name)
	}
}

// clustersOfPool gives those that have the same pool's label as one of them, which may be on its way out.
func (r *run) clustersOfPool(cluster *object) []*object {
	ofPool := labels.Set{rayv1.LabelPool: cluster.labels()[rayv1.LabelPool]}
	return r.store.matching(rayv1.KindRayCluster, labels.SelectorFromSet(ofPool))
}

func (r *run) checkMaximum(cluster *object) {
	pool := r.store.find(poolv1.KindRayClusterPool, cluster.labels()[rayv1.LabelPool])
	if pool == nil {
		return
	}
	limit := typed[poolv1.RayClusterPool](pool).Spec.MaxClusters
	if limit != nil && len(r.clustersOfPool(cluster)) > int(*limit) {
		r.broke("RayClusterPool %s has more than %d clusters", pool.GetName(), *limit)
	}
}

func (r *run) checkTake(cluster *object, job string) {
	if cluster.GetDeletionTimestamp() != nil {
		r.broke("RayJob %s took RayCluster %s, which was being deleted", job, cluster.GetName())
	}

	idle := 0
	for _, other := range r.clustersOfPool(cluster) {
		taker := takerOf(other)
		if taker == nil {
			idle++
		} else if taker.Name == job && other != cluster {
			r.broke("RayJob %s has two clusters", job)
		}
	}
	// Jobs that are served at one time take their clusters in any order.
	if r.isFair() && r.waitingBefore(job) > idle {
		r.broke("RayJob %s was served out of its turn", job)
	}
}

// waitingBefore counts the older jobs that wait for a cluster.
func (r *run) waitingBefore(name string) int {
	count := 0
	for _, job := range r.store.shelf(rayv1.KindRayJob).objects {
		if job.GetName() == name {
			break
		}
		status := statusOf[rayv1.RayJobStatus](job)
		ofJob := labels.SelectorFromSet(labels.Set{rayv1.LabelOriginName: job.GetName()})
		hasNone := len(r.store.matching(rayv1.KindRayCluster, ofJob)) == 0
		if hasNone && status.JobDeploymentStatus == rayv1.JobInitializing && job.GetDeletionTimestamp() == nil {
			count++
		}
	}
	return count
}

// stillNeeds goes by the stored status, in which a job ends an attempt before it deletes that attempt's cluster.
func (r *run) stillNeeds(name, cluster string) bool {
	job := r.store.find(rayv1.KindRayJob, name)
	if job == nil || job.GetDeletionTimestamp() != nil {
		return false
	}
	status := statusOf[rayv1.RayJobStatus](job)
	isUnderWay := status.JobDeploymentStatus == rayv1.JobInitializing || status.JobDeploymentStatus == rayv1.JobRunning
	return isUnderWay && status.Pool != nil && (status.RayClusterName == cluster || status.Pool.Choice == cluster)
}

// checkNamedCluster checks each cluster that a job's status comes to name.
func (r *run) checkNamedCluster(c change) {
	if c.before == nil || c.gone {
		return
	}
	status := statusOf[rayv1.RayJobStatus](c.after)
	name := status.RayClusterName
	if status.Pool == nil || name == "" || name == statusOf[rayv1.RayJobStatus](c.before).RayClusterName {
		return
	}

	r.once("RayCluster %s was given to an attempt", name)
	if cluster := r.store.find(rayv1.KindRayCluster, name); cluster != nil && !metav1.IsControlledBy(cluster, c.after) {
		r.broke("RayJob %s names RayCluster %s, which is not its own", c.after.GetName(), name)
	}
}

// checkWarmPod checks that a take leaves a cluster's running pods as they are. A blow to a pod or a node need not.
func (r *run) checkWarmPod(c change) {
	name := c.after.labels()[rayv1.LabelCluster]
	cluster := r.store.find(rayv1.KindRayCluster, name)
	if c.before == nil || cluster == nil || cluster.labels()[rayv1.LabelPool] == "" || takerOf(cluster) == nil {
		return
	}
	hitsPods := slices.ContainsFunc(r.blows, func(blow fault) bool { return !slices.Contains(leaderBlows, blow) })
	if hitsPods || r.past.has(name, headDisrupted) || cluster.GetDeletionTimestamp() != nil {
		return
	}

	before, after := typed[corev1.Pod](c.before), typed[corev1.Pod](c.after)
	sameMetadata := maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations)
	isSame := sameMetadata && reflect.DeepEqual(before.Spec, after.Spec) && !c.beginsDeletion()
	if !isSame && before.Status.Phase == corev1.PodRunning && !isOfJob(before) {
		r.broke("pod %s changed after its cluster was taken", before.Name)
	}
}
