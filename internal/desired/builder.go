// Package desired turns a Ray object into the pods and other children that it stands for. It is pure:
// no client, no clock and no randomness.
package desired

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Builder builds the objects of one cluster, whose spec must have passed validation.
type Builder struct {
	Cluster *rayv1.RayCluster
	Config  *config.Config
	// Posture is that of the running pods, which may lag behind the spec.
	Posture rayspec.Posture
	// EarlierReplicaSizes has, by group, the size of each running replica of an earlier numOfHosts, smallest first.
	EarlierReplicaSizes map[string][]int
	// KnownHashes, if given, has the SpecHash of each group, which spares working it out for every pod.
	KnownHashes map[string]string
	// SpareAccount gives the autoscaler's account its spare name, and SpareRole its Role and its binding.
	SpareAccount bool
	SpareRole    bool
}

// owned is the metadata of a child object. The created-by label puts it in the operator's cache.
func (b Builder) owned(name string, labels map[string]string) metav1.ObjectMeta {
	labels[rayv1.LabelCluster] = b.Cluster.Name
	labels[rayv1.LabelCreatedBy] = rayv1.CreatedBy
	return metav1.ObjectMeta{
		Name:            name,
		Namespace:       b.Cluster.Namespace,
		Labels:          labels,
		OwnerReferences: b.owner(),
	}
}

// base is the metadata of a child object that has no labels of its own.
func (b Builder) base(name string) metav1.ObjectMeta {
	return b.owned(name, map[string]string{rayv1.LabelAppName: rayv1.AppName})
}

func (b Builder) owner() []metav1.OwnerReference {
	return controlledBy(b.Cluster, rayv1.KindRayCluster)
}

func controlledBy(owner metav1.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, rayv1.GroupVersion.WithKind(kind))}
}

// originLabels say which Ray object a child was made for.
func originLabels(kind, name string) map[string]string {
	return map[string]string{
		rayv1.LabelOriginKind: kind,
		rayv1.LabelOriginName: name,
	}
}

// childOf is the metadata of a job's or a service's child.
func childOf(owner metav1.Object, kind, name string) metav1.ObjectMeta {
	labels := originLabels(kind, owner.GetName())
	labels[rayv1.LabelCreatedBy] = rayv1.CreatedBy
	return metav1.ObjectMeta{
		Name:            name,
		Namespace:       owner.GetNamespace(),
		Labels:          labels,
		OwnerReferences: controlledBy(owner, kind),
	}
}

// owningJob names the RayJob that made the cluster, or is empty. A job that takes a cluster has not made it.
func (b Builder) owningJob() string {
	if FromPool(b.Cluster) {
		return ""
	}
	if owner := metav1.GetControllerOfNoCopy(b.Cluster); owner != nil && owner.Kind == rayv1.KindRayJob {
		return owner.Name
	}
	return ""
}

// inheritable copies annotations without those that record the state of the object that has them.
func inheritable(annotations map[string]string) map[string]string {
	copied := overlay(annotations)
	delete(copied, corev1.LastAppliedConfigAnnotation)
	delete(copied, rayv1.AnnotationApplied)
	delete(copied, rayv1.AnnotationDrift)
	delete(copied, rayv1.AnnotationSnapshotWanted)
	delete(copied, rayv1.AnnotationSnapshotTaken)
	delete(copied, poolv1.AnnotationTemplateHash)
	delete(copied, poolv1.AnnotationPoolGeneration)
	maps.DeleteFunc(copied, func(key, _ string) bool { return strings.HasPrefix(key, "heliostat.ray.io/serve-") })
	return copied
}

// overlay merges maps into a new one. Later ones win.
func overlay[Map ~map[Key]Value, Key comparable, Value any](layers ...Map) Map {
	merged := Map{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}
