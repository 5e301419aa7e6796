package raycluster

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/validate"
)

// observedNamesakes is what has the names that the cluster would use, and may be someone else's.
type observedNamesakes struct {
	// namesakes are those of the autoscaler's RBAC, unless namesakesErr says why they are not known.
	namesakes    children.Namesakes
	namesakesErr error
	// foreignServices are someone else's, and have names that the certificates of the user's issuer need.
	foreignServices sets.Set[string]
}

// observeRBACNamesakes also gives the snapshot's builder the names to use.
func (r *Reconciler) observeRBACNamesakes(ctx context.Context, s *snapshot) {
	if !children.HasAutoscalerAccess(s.childFacts()) {
		return
	}

	key := s.key(s.builder.AutoscalerRBACName())
	account, accountErr := r.findNamesake(ctx, key, &corev1.ServiceAccount{})
	role, roleErr := r.findNamesake(ctx, key, &rbacv1.Role{})
	binding, bindingErr := r.findNamesake(ctx, key, &rbacv1.RoleBinding{})

	s.namesakes = children.Namesakes{Account: account, Role: role, Binding: binding}
	s.namesakesErr = cmp.Or(roleErr, bindingErr, accountErr)
	s.builder = children.AvoidingNamesakes(s.childFacts())
}

// findNamesake gives nil if there is no such object.
func (r *Reconciler) findNamesake(ctx context.Context, key client.ObjectKey, into client.Object) (client.Object, error) {
	if err := r.Get(ctx, key, into); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return into, nil
}

// findForeignServices only explains a missing name. Should a look-up fail, applying the Service reports that.
func (r *Reconciler) findForeignServices(ctx context.Context, s *snapshot) sets.Set[string] {
	unowned := sets.New[string]()
	for _, child := range s.wantedWith(children.Certificate) {
		unowned.Insert(slices.Concat(child.Leaf.MissingServices, child.Leaf.InheritedServices)...)
	}

	foreign := sets.New[string]()
	for _, name := range sets.List(unowned) {
		service, _ := apply.Find[corev1.Service](ctx, r.Get, s.cluster.Namespace, name)
		if service != nil && !s.owns(service) {
			foreign.Insert(name)
		}
	}
	return foreign
}

// namesakeWarnings are about the objects of others that the cluster's names have met.
func (s *snapshot) namesakeWarnings() validate.Findings {
	return slices.Concat(children.NamesakeWarnings(s.childFacts()), s.issuerWarnings(), s.claimWarnings())
}
