package children

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

// The autoscaler's RBAC is named after the cluster, and a user chooses that name freely. This file keeps the
// choice from reaching anyone else's rights: where the name is taken, the cluster's own objects get a spare one.

// Namesakes are the objects, whoever owns them, that have the usual name of the autoscaler's RBAC. Each is nil
// if there is none.
type Namesakes struct {
	// Account is a ServiceAccount, Role a Role, and Binding a RoleBinding.
	Account client.Object
	Role    client.Object
	Binding client.Object
}

func (n Namesakes) binds(account string) bool {
	binding, exists := n.Binding.(*rbacv1.RoleBinding)
	return exists && bindsAccount(binding, account)
}

func bindsAccount(binding *rbacv1.RoleBinding, account string) bool {
	return slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
		return subject.Kind == rbacv1.ServiceAccountKind && subject.Name == account
	})
}

// AvoidingNamesakes gives the builder that uses the spare name wherever the usual one is not safe.
func AvoidingNamesakes(f Facts) desired.Builder {
	b := f.Builder
	b.SpareAccount = b.NamedAccount() == "" && f.accountIsTaken() && !f.hasRunAs(b.AutoscalerRBACName())
	b.SpareRole = f.roleIsTaken() || f.isForeign(f.Namesakes.Binding)
	return b
}

// accountIsTaken is also true of an account that is yet to be made, if someone else's binding waits for it.
func (f Facts) accountIsTaken() bool {
	if f.Namesakes.Account != nil {
		return f.isForeign(f.Namesakes.Account)
	}
	return f.isForeign(f.Namesakes.Binding) && f.Namesakes.binds(f.Builder.AutoscalerRBACName())
}

func (f Facts) roleIsTaken() bool {
	return f.isForeign(f.Namesakes.Role) && !f.standsInForRole(f.Namesakes.Role)
}

// standsInForRole reports whether a user has made a Role, and it grants no more than the cluster's own would.
func (f Facts) standsInForRole(role client.Object) bool {
	own := f.Builder.AutoscalerRole()
	if f.Builder.ResizesPods() {
		own = f.Builder.ResizingAutoscalerRole()
	}
	grantsNoMore, _ := validation.Covers(own.Rules, role.(*rbacv1.Role).Rules)
	return grantsNoMore && Ownerless(role)
}

// UnsafeBinding is the cluster's own binding to a Role that must not be bound, or nil.
func UnsafeBinding(f Facts) client.Object {
	binding := f.Namesakes.Binding
	if binding == nil || !Owns(f.Builder.Cluster, binding) || !f.roleIsTaken() {
		return nil
	}
	return binding
}

// HasForeignNamesake reports whether the autoscaler's RBAC depends on an object that is not the cluster's.
func HasForeignNamesake(f Facts) bool {
	return f.isForeign(f.Namesakes.Account) || f.isForeign(f.Namesakes.Role) || f.isForeign(f.Namesakes.Binding)
}

// isForeign is false for a deleted namesake's leftover, which is waited for.
func (f Facts) isForeign(object client.Object) bool {
	return object != nil && !Owns(f.Builder.Cluster, object) && !f.isLeftover(object)
}

// isLeftover reports whether an object belongs to an earlier cluster of the same name.
func (f Facts) isLeftover(object client.Object) bool {
	cluster := f.Builder.Cluster
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && owner.Kind == rayv1.KindRayCluster && owner.Name == cluster.Name && owner.UID != cluster.UID
}

func (f Facts) ownBindings() []*rbacv1.RoleBinding {
	var bindings []*rbacv1.RoleBinding
	for _, object := range f.Existing {
		if binding, isBinding := object.(*rbacv1.RoleBinding); isBinding {
			bindings = append(bindings, binding)
		}
	}
	// The cache lacks an adopted binding.
	if binding, exists := f.Namesakes.Binding.(*rbacv1.RoleBinding); exists && Owns(f.Builder.Cluster, binding) {
		bindings = append(bindings, binding)
	}
	return bindings
}

// NamesakeWarnings say where a user could expect the head to have rights that it lacks, or the reverse.
func NamesakeWarnings(f Facts) validate.Findings {
	if !rayspec.Autoscaling(&f.Builder.Cluster.Spec) {
		return nil
	}

	var warnings validate.Findings
	if message := f.accountWarning(); message != "" {
		const field = "spec.headGroupSpec.template.spec.serviceAccountName"
		warnings = append(warnings, validate.Finding{Field: field, Message: message})
	}
	// A user who has a binding of their own to the Role has nothing to do.
	if f.roleIsTaken() && !f.isForeign(f.Namesakes.Binding) {
		const format = "Role %s is not this cluster's, and is not the autoscaler's to have, so the head has Role %s " +
			"instead: rename the cluster or the Role, and if the head needs that Role, bind it yourself"
		message := fmt.Sprintf(format, f.Namesakes.Role.GetName(), f.Builder.AutoscalerRole().Name)
		warnings = append(warnings, validate.Finding{Field: "metadata.name", Message: message})
	}
	return warnings
}

func (f Facts) accountWarning() string {
	b := f.Builder
	if b.NamedAccount() != "" {
		return ""
	}

	usual := b.AutoscalerRBACName()
	_, accountExists := f.Namesakes.Account.(*corev1.ServiceAccount)
	const cure = ": set this field to the account that the head should have, or rename the cluster"
	switch {
	case b.SpareAccount && accountExists:
		const format = "is not set, and ServiceAccount %s is not this cluster's, so the head runs as %s"
		return fmt.Sprintf(format, usual, b.AutoscalerAccount()) + cure
	case b.SpareAccount:
		const format = "is not set, and RoleBinding %s, which is not this cluster's, gives rights to the usual account, " +
			"so the head runs as %s"
		return fmt.Sprintf(format, usual, b.AutoscalerAccount()) + cure
	case f.isForeign(f.Namesakes.Account):
		const format = "is not set, and the head keeps ServiceAccount %s, which is not this cluster's, only because " +
			"it has had it before"
		return fmt.Sprintf(format, usual) + cure
	}
	return ""
}
