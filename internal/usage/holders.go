package usage

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

// Holder is the object that a user made, to which its clusters' pods are charged. A pool holds a cluster until a job
// takes it.
type Holder struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	// Owner is empty for an object that has none.
	Owner string `json:"owner"`
}

// Holding is what one holder has.
type Holding struct {
	Held Amounts
	// Pods counts those that take room on a node.
	Pods int
	// Clusters is empty if only the pods of a deleted cluster are left.
	Clusters []*rayv1.RayCluster
}

// Jobs has the metadata of RayJobs, by their UIDs.
type Jobs map[types.UID]metav1.Object

// ByHolder charges each pod of a cluster to its holder. A holder whose clusters have no pods is there too.
func ByHolder(clusters []rayv1.RayCluster, jobs Jobs, pods []corev1.Pod) map[Holder]*Holding {
	holdings := map[Holder]*Holding{}
	holdingOf := func(holder Holder) *Holding {
		if holdings[holder] == nil {
			holdings[holder] = &Holding{}
		}
		return holdings[holder]
	}

	byCluster := map[types.UID]*Holding{}
	for i := range clusters {
		cluster := &clusters[i]
		holding := holdingOf(holderOf(cluster, jobs))
		holding.Clusters = append(holding.Clusters, cluster)
		byCluster[cluster.UID] = holding
	}

	for i := range pods {
		pod := &pods[i]
		cluster := Parent(pod, rayv1.KindRayCluster)
		if cluster == nil || !Holds(pod) {
			continue
		}
		holding := byCluster[cluster.UID]
		if holding == nil {
			holding = holdingOf(Holder{Namespace: pod.Namespace, Kind: cluster.Kind, Name: cluster.Name})
		}
		holding.Held = Add(holding.Held, Requests(pod))
		holding.Pods++
	}
	return holdings
}

// holderOf prefers the cluster's own record of its owner: a team's policy checks that, but no owner reference.
func holderOf(cluster *rayv1.RayCluster, jobs Jobs) Holder {
	holder := Holder{
		Namespace: cluster.Namespace,
		Kind:      rayv1.KindRayCluster,
		Name:      cluster.Name,
		Owner:     cluster.Annotations[rayv1.AnnotationOwner],
	}
	parent := cmp.Or(Parent(cluster, rayv1.KindRayService), Parent(cluster, rayv1.KindRayJob), Parent(cluster, poolv1.KindRayClusterPool))
	if parent == nil {
		return holder
	}

	if job, found := jobs[parent.UID]; found {
		holder.Owner = cmp.Or(holder.Owner, job.GetAnnotations()[rayv1.AnnotationOwner])
		parent = cmp.Or(Parent(job, rayv1.KindRayCronJob), parent)
	}
	holder.Kind = parent.Kind
	holder.Name = parent.Name
	return holder
}

// Parent is an object's controller if that is of the given Ray kind, or else nil. It must not be changed.
func Parent(object metav1.Object, kind string) *metav1.OwnerReference {
	parent := metav1.GetControllerOfNoCopy(object)
	if parent == nil || parent.Kind != kind {
		return nil
	}

	group := rayv1.GroupVersion.Group
	if kind == poolv1.KindRayClusterPool {
		group = poolv1.GroupVersion.Group
	}
	if schema.FromAPIVersionAndKind(parent.APIVersion, kind).Group != group {
		return nil
	}
	return parent
}
