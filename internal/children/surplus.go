package children

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
)

// Surplus is the existing children that are not listed. They are sorted by kind, which puts a PodGroup
// before the Workload that it refers to.
func Surplus(existing map[ID]client.Object, listed []Child) []client.Object {
	ids := sets.KeySet(existing)
	for _, child := range listed {
		ids.Delete(IDOf(child.Object))
	}
	sorted := ids.UnsortedList()
	slices.SortFunc(sorted, func(a, b ID) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})

	var surplus []client.Object
	for _, id := range sorted {
		surplus = append(surplus, existing[id])
	}
	return surplus
}

// Owns reports whether an object is a cluster's child.
func Owns(cluster *rayv1.RayCluster, object client.Object) bool {
	if metav1.IsControlledBy(object, cluster) {
		return true
	}
	// The owner of a scheduler-plugins PodGroup is not its controller.
	isOwner := func(owner metav1.OwnerReference) bool { return owner.UID == cluster.UID }
	return apply.KindOf(object) == desired.PluginsGroupKind.Kind && slices.ContainsFunc(object.GetOwnerReferences(), isOwner)
}

// stillInUse keeps the children that the spec has dropped, for as long as something needs them.
func (f Facts) stillInUse(asked []Child) []Child {
	var kept []Child
	for _, object := range Surplus(f.Existing, asked) {
		if f.needs(object) {
			kept = append(kept, Child{Object: object, Upkeep: Kept})
		}
	}
	return kept
}

func (f Facts) needs(object client.Object) bool {
	switch object := object.(type) {
	case *corev1.Service:
		// Older pods have the head Service's former name in their commands.
		return object.Labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead && f.PodsFromEarlierSpec
	case *rbacv1.Role, *rbacv1.RoleBinding:
		return slices.ContainsFunc(f.Pods, runsAutoscaler)
	case *corev1.ServiceAccount:
		return slices.ContainsFunc(f.Pods, func(pod *corev1.Pod) bool { return pod.Spec.ServiceAccountName == object.Name })
	case *networkingv1.NetworkPolicy:
		return f.Builder.Cluster.Spec.NetworkPolicy != nil && f.hasWorkersIn(object.Labels[rayv1.LabelGroup])
	case *networkingv1.Ingress:
		return f.awaitsRoute()
	case *corev1.Secret:
		// Clients hold the token, so it stays for as long as the cluster does.
		return object.Name == f.Builder.TokenSecretName()
	}
	return false
}

func (f Facts) hasWorkersIn(group string) bool {
	return slices.ContainsFunc(f.Pods, func(pod *corev1.Pod) bool {
		return !podstate.IsHead(pod) && podstate.Group(pod) == group
	})
}

// awaitsRoute reports whether a Route is to take the Ingress's place, and does not exist yet.
func (f Facts) awaitsRoute() bool {
	return slices.ContainsFunc(f.exposure(), func(child Child) bool {
		id := IDOf(child.Object)
		return id.Kind == desired.RouteKind.Kind && f.Existing[id] == nil
	})
}
