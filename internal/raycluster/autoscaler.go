package raycluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const reasonAccountNotFound = "AutoscalerServiceAccountNotFound"

// autoscalerAccess is the autoscaler's RBAC. A running autoscaler keeps its access when the spec moves
// on, as it would otherwise crash and leave the head unready.
func (s *snapshot) autoscalerAccess() []child {
	if !rayspec.Autoscaling(&s.cluster.Spec) {
		return nil
	}
	accounts := []string{s.build.AutoscalerAccount()}
	for _, head := range s.heads {
		if runsAutoscaler(head) && head.Spec.ServiceAccountName != "" {
			accounts = append(accounts, head.Spec.ServiceAccountName)
		}
	}
	slices.Sort(accounts)
	accounts = slices.Compact(accounts)

	objects := []client.Object{s.build.AutoscalerRole(), s.build.AutoscalerRoleBinding(accounts)}
	if account := s.build.ServiceAccount(); slices.Contains(accounts, account.Name) {
		objects = append(objects, account)
	}
	var children []child
	for _, object := range objects {
		children = append(children, child{Object: object, essential: true, standsIn: ownerless})
	}
	return children
}

// checkAutoscalerAccount holds a new head back until the account that its template names exists.
func (p *pass) checkAutoscalerAccount(ctx context.Context) {
	if !rayspec.Autoscaling(&p.cluster.Spec) || p.head() != nil && !p.outdated(p.head()) || p.suspension() != active {
		return
	}
	name := p.build.AutoscalerAccount()
	if name == p.build.ServiceAccount().Name {
		return
	}
	if err := p.Live.Get(ctx, p.key(name), &corev1.ServiceAccount{}); apierrors.IsNotFound(err) {
		p.block(cause{rank: rankRefused, reason: reasonAccountNotFound, message: fmt.Sprintf(
			"spec.headGroupSpec.template.spec.serviceAccountName: the account %q does not exist: create it, or remove the field", name)})
		p.alarm.At(p.now.Add(pollMissing))
	}
}

func runsAutoscaler(head *corev1.Pod) bool {
	return hasContainer(head, desired.AutoscalerContainerName)
}
