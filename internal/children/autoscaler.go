package children

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// autoscalerAccess is the autoscaler's RBAC. A running autoscaler keeps its access when the spec names another
// account, as it would otherwise crash and leave the head unready.
func (f Facts) autoscalerAccess() []Child {
	b := f.Builder
	if !rayspec.Autoscaling(&b.Cluster.Spec) {
		return RunningAutoscalerAccess(f)
	}

	accounts := f.runningAutoscalerAccounts().Insert(b.AutoscalerAccount())
	var access []Child
	if account := b.ServiceAccount(); accounts.Has(account.Name) {
		access = append(access, Child{Object: account, Upkeep: Access, Essential: true, StandsIn: f.standsInForAccount})
	}
	return append(access, f.roleAndBinding(accounts)...)
}

// RunningAutoscalerAccess is the part of List that makes up for a revoked binding when the spec is invalid, or no
// longer asks for the autoscaler that runs.
func RunningAutoscalerAccess(f Facts) []Child {
	accounts := f.runningAutoscalerAccounts()
	if !f.Builder.SpareRole || accounts.Len() == 0 || len(f.ownBindings()) == 0 {
		return nil
	}
	return f.roleAndBinding(accounts)
}

func (f Facts) roleAndBinding(accounts sets.Set[string]) []Child {
	b := f.Builder
	// Where the user binds the account, the operator may well have no right to.
	essential := !f.isForeign(f.Namesakes.Binding) || !f.Namesakes.binds(b.AutoscalerAccount())

	role := Child{Object: b.AutoscalerRole(), Upkeep: Access, Essential: essential, StandsIn: f.standsInForRole}
	if b.ResizesPods() {
		// The plain Role is the fallback, because the operator can grant only the rights that it holds.
		role.Fallback = &Fallback{
			Object: role.Object,
			Loss:   "the autoscaler cannot resize pods, as the annotation " + desired.AnnotationPodResize + " asks",
		}
		role.Object = b.ResizingAutoscalerRole()
	}
	binding := Child{Object: b.AutoscalerRoleBinding(sets.List(accounts)), Upkeep: Access, Essential: essential}
	return []Child{role, binding}
}

// standsInForAccount keeps a cluster's name from choosing an account, since admission policies see only the template.
func (f Facts) standsInForAccount(account client.Object) bool {
	chosen := f.Builder.NamedAccount() == account.GetName() || f.hasRunAs(account.GetName())
	return chosen && !f.isLeftover(account)
}

// hasRunAs reports whether the autoscaler has had an account. The cluster's binding remembers that while no head runs.
func (f Facts) hasRunAs(account string) bool {
	for _, binding := range f.ownBindings() {
		if bindsAccount(binding, account) {
			return true
		}
	}
	return f.runningAutoscalerAccounts().Has(account)
}

func (f Facts) runningAutoscalerAccounts() sets.Set[string] {
	accounts := sets.New[string]()
	for _, pod := range f.Pods {
		if runsAutoscaler(pod) && pod.Spec.ServiceAccountName != "" {
			accounts.Insert(pod.Spec.ServiceAccountName)
		}
	}
	return accounts
}

// HasAutoscalerAccess reports whether the cluster has, or is to get, RBAC for an autoscaler.
func HasAutoscalerAccess(f Facts) bool {
	asked := rayspec.Autoscaling(&f.Builder.Cluster.Spec)
	return asked || slices.ContainsFunc(f.Pods, runsAutoscaler) || len(f.ownBindings()) > 0
}

func runsAutoscaler(pod *corev1.Pod) bool {
	return podstate.IsHead(pod) && podstate.HasContainer(pod, desired.AutoscalerContainerName)
}
