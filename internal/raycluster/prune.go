package raycluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
)

// childKinds are the long-lived children that every Kubernetes cluster can have.
var childKinds = []struct {
	object client.Object
	list   client.ObjectList
}{
	{&corev1.Service{}, &corev1.ServiceList{}},
	{&corev1.ServiceAccount{}, &corev1.ServiceAccountList{}},
	{&corev1.Secret{}, &corev1.SecretList{}},
	{&rbacv1.Role{}, &rbacv1.RoleList{}},
	{&rbacv1.RoleBinding{}, &rbacv1.RoleBindingList{}},
	{&networkingv1.Ingress{}, &networkingv1.IngressList{}},
	{&networkingv1.NetworkPolicy{}, &networkingv1.NetworkPolicyList{}},
	{&policyv1.PodDisruptionBudget{}, &policyv1.PodDisruptionBudgetList{}},
}

// optionalKinds are the children that need another project's CRDs.
var optionalKinds = []schema.GroupVersionKind{desired.CertificateKind, desired.IssuerKind, desired.RouteKind, desired.HTTPRouteKind}

// prune deletes the cluster's own children that this pass has not asked to keep.
func (p *pass) prune(ctx context.Context) {
	var lists []client.ObjectList
	for _, kind := range childKinds {
		lists = append(lists, kind.list.DeepCopyObject().(client.ObjectList))
	}
	for _, kind := range slices.Concat(optionalKinds, desired.GangKinds[p.config.GangScheduler()]) {
		if p.optional.Require(ctx, kind, p.cluster.Namespace) == nil {
			lists = append(lists, optional.ListOf(kind))
		}
	}
	for _, list := range lists {
		if err := p.Client.List(ctx, list, caching.InCluster(p.cluster)...); err != nil {
			p.childFailed(ctx, task{verb: apply.Delete, kind: "Object"}, err, false)
			continue
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			p.pruneOne(ctx, item.(client.Object))
			return nil
		})
	}
}

func (p *pass) pruneOne(ctx context.Context, object client.Object) {
	id := idOf(object)
	// The owner of a scheduler-plugins PodGroup is not its controller.
	owned := p.owns(object) || id.kind == desired.PluginsGroupKind.Kind &&
		slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == p.cluster.UID })
	if p.wanted.Has(id) || !owned || object.GetDeletionTimestamp() != nil || p.stillInUse(object) {
		return
	}
	if apply.LeftBehind(object) {
		p.drift = append(p.drift, fmt.Sprintf("%s %s is not in the spec: delete it if nothing uses it", id.kind, id.name))
	} else if err := p.remove(ctx, object); err != nil {
		p.childFailed(ctx, task{apply.Delete, id.kind, id.name}, fmt.Errorf("%s %s: %w", id.kind, id.name, err), false)
	} else if !isPodCertificate(id.name) {
		p.announce(ctx, "Deleted"+id.kind, fmt.Sprintf("Deleted %s %s, which the spec no longer asks for", id.kind, id.name))
	}
}

// stillInUse keeps a child that the spec has dropped for as long as pods made from the earlier spec need it.
func (s *snapshot) stillInUse(object client.Object) bool {
	anyPod := func(needs func(*corev1.Pod) bool) bool { return slices.ContainsFunc(s.pods, needs) }
	switch object := object.(type) {
	case *corev1.Service:
		return s.obstacle != nil || s.formerServiceInUse(object) // its successor may be what is missing
	case *rbacv1.Role, *rbacv1.RoleBinding:
		return slices.ContainsFunc(s.heads, runsAutoscaler)
	case *corev1.ServiceAccount:
		return anyPod(func(pod *corev1.Pod) bool { return pod.Spec.ServiceAccountName == object.Name })
	case *networkingv1.NetworkPolicy:
		return s.cluster.Spec.NetworkPolicy != nil && len(s.workers[object.Labels[rayv1.LabelGroup]]) > 0
	case *corev1.Secret:
		// Clients hold the token, so it stays for as long as the cluster does.
		return object.Name == s.build.TokenSecretName()
	}
	return false
}
