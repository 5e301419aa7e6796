package children

import (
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
		return nil
	}
	accounts := sets.New(b.AutoscalerAccount())
	for _, pod := range f.Pods {
		if runsAutoscaler(pod) && pod.Spec.ServiceAccountName != "" {
			accounts.Insert(pod.Spec.ServiceAccountName)
		}
	}

	objects := []client.Object{b.AutoscalerRoleBinding(sets.List(accounts))}
	if account := b.ServiceAccount(); accounts.Has(account.Name) {
		objects = append(objects, account)
	}
	access := []Child{autoscalerRole(b)}
	for _, object := range objects {
		access = append(access, Child{Object: object, Essential: true, StandsIn: Ownerless})
	}
	return access
}

// autoscalerRole falls back to the plain Role, because the operator can grant only the rights that it holds.
func autoscalerRole(b desired.Builder) Child {
	role := Child{Object: b.AutoscalerRole(), Essential: true, StandsIn: Ownerless}
	if b.ResizesPods() {
		role.Fallback = &Fallback{
			Object: role.Object,
			Loss:   "the autoscaler cannot resize pods, as the annotation " + desired.AnnotationPodResize + " asks",
		}
		role.Object = b.ResizingAutoscalerRole()
	}
	return role
}

func runsAutoscaler(pod *corev1.Pod) bool {
	return podstate.IsHead(pod) && podstate.HasContainer(pod, desired.AutoscalerContainerName)
}
