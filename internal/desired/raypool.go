package desired

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

// PoolCluster builds one of a RayClusterPool's clusters.
func PoolCluster(pool *poolv1.RayClusterPool, name string) *rayv1.RayCluster {
	owner := metav1.NewControllerRef(pool, poolv1.GroupVersion.WithKind(poolv1.KindRayClusterPool))
	cluster := &rayv1.RayCluster{
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			Namespace:       pool.Namespace,
			Labels:          overlay(pool.Spec.ClusterMetadata.Labels, originLabels(poolv1.KindRayClusterPool, pool.Name)),
			Annotations:     overlay(pool.Spec.ClusterMetadata.Annotations),
			OwnerReferences: []metav1.OwnerReference{*owner},
		},
		Spec: *pool.Spec.RayClusterSpec.DeepCopy(),
	}
	cluster.Labels[rayv1.LabelPool] = pool.Name
	cluster.Annotations[poolv1.AnnotationTemplateHash] = PoolTemplateHash(pool)
	cluster.Annotations[poolv1.AnnotationPoolGeneration] = strconv.FormatInt(pool.Generation, 10)
	creditTo(pool, cluster.Annotations)
	completeForAutoscaler(&cluster.Spec)
	return cluster
}

// PoolTemplateHash changes when a pool's clusters would be made differently.
func PoolTemplateHash(pool *poolv1.RayClusterPool) string {
	spec := &pool.Spec
	return Digest([]any{Meaning(&spec.ClusterMetadata), Meaning(&spec.RayClusterSpec), EmptyFields(&spec.RayClusterSpec)})
}

// Taken is the metadata that makes a pool's cluster the job's own. Nothing in it reaches a running pod.
func (j JobBuilder) Taken(cluster *rayv1.RayCluster) metav1.ObjectMeta {
	taken := metav1.ObjectMeta{
		Labels:          overlay(cluster.Labels, originLabels(rayv1.KindRayJob, j.Job.Name)),
		Annotations:     overlay(cluster.Annotations),
		OwnerReferences: controlledBy(j.Job, rayv1.KindRayJob),
	}
	creditTo(j.Job, taken.Annotations)
	for _, owner := range cluster.OwnerReferences {
		if owner.Controller == nil || !*owner.Controller {
			taken.OwnerReferences = append(taken.OwnerReferences, owner)
		}
	}
	return taken
}

// creditTo gives a child its parent's owner annotation, or none. A team's policy checks only the parent's, so one
// from a template could name anybody.
func creditTo(parent metav1.Object, annotations map[string]string) {
	delete(annotations, rayv1.AnnotationOwner)
	if owner := parent.GetAnnotations()[rayv1.AnnotationOwner]; owner != "" {
		annotations[rayv1.AnnotationOwner] = owner
	}
}

// FromPool reports whether a pool made a cluster, whoever has it now.
func FromPool(cluster *rayv1.RayCluster) bool {
	return cluster.Labels[rayv1.LabelPool] != "" && cluster.Annotations[poolv1.AnnotationTemplateHash] != ""
}

// IdleInPool reports whether a cluster is still its pool's.
func IdleInPool(cluster *rayv1.RayCluster) bool {
	owner := metav1.GetControllerOfNoCopy(cluster)
	return owner != nil && owner.Kind == poolv1.KindRayClusterPool
}
