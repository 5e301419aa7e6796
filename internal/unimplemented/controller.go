// Package unimplemented tells the owners of RayServices that this release does not run them, so that
// they are not left waiting in silence.
package unimplemented

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/kube"
)

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager) error {
	if _, err := mgr.GetCache().GetInformer(ctx, &rayv1.RayService{}); err != nil {
		return err
	}
	r := reporter{mgr.GetClient(), kube.Events{Recorder: mgr.GetEventRecorder("rayservice-controller")}}
	return builder.ControllerManagedBy(mgr).For(&rayv1.RayService{}).Complete(reconcile.AsReconciler(r.client, r))
}

type reporter struct {
	client client.Client
	events kube.Events
}

func (r reporter) Reconcile(ctx context.Context, service *rayv1.RayService) (reconcile.Result, error) {
	notice := metav1.Condition{
		Type: rayv1.ConditionNotImplemented, Status: metav1.ConditionTrue, Reason: rayv1.ConditionNotImplemented,
		Message: "RayService is not implemented in this release: nothing is run for it", ObservedGeneration: service.Generation,
	}
	if rayv1.ManagedElsewhere(service.Spec.ManagedBy) || !meta.SetStatusCondition(&service.Status.Conditions, notice) {
		return reconcile.Result{}, nil
	}
	_, err := kube.PatchStatus(ctx, r.client, service, service.Status)
	if err == nil {
		r.events.Warning(service, notice.Reason, notice.Message)
	} else if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		err = nil
	}
	return reconcile.Result{}, err
}
