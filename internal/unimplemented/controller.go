// Package unimplemented tells the owners of RayJobs, RayServices and RayCronJobs that this release
// does not run them, so that they are not left waiting in silence.
package unimplemented

import (
	"context"
	"strings"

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

// parts is what the three kinds have in common.
type parts struct {
	managedBy  *string
	status     any
	conditions *[]metav1.Condition
}

// Setup adds a controller for each of the three kinds to a manager.
func Setup(ctx context.Context, mgr manager.Manager) error {
	if err := setup(ctx, mgr, rayv1.KindRayJob, &rayv1.RayJob{}, func(job *rayv1.RayJob) parts {
		return parts{job.Spec.ManagedBy, &job.Status, &job.Status.Conditions}
	}); err != nil {
		return err
	}
	if err := setup(ctx, mgr, rayv1.KindRayService, &rayv1.RayService{}, func(service *rayv1.RayService) parts {
		return parts{service.Spec.ManagedBy, &service.Status, &service.Status.Conditions}
	}); err != nil {
		return err
	}
	return setup(ctx, mgr, rayv1.KindRayCronJob, &rayv1.RayCronJob{}, func(cron *rayv1.RayCronJob) parts {
		return parts{nil, &cron.Status, &cron.Status.Conditions}
	})
}

func setup[T client.Object](ctx context.Context, mgr manager.Manager, kind string, example T, split func(T) parts) error {
	if _, err := mgr.GetCache().GetInformer(ctx, example); err != nil {
		return err
	}
	events := kube.Events{Recorder: mgr.GetEventRecorder(strings.ToLower(kind) + "-controller")}
	report := func(ctx context.Context, object T) (reconcile.Result, error) {
		notice := metav1.Condition{
			Type: rayv1.ConditionNotImplemented, Status: metav1.ConditionTrue, Reason: rayv1.ConditionNotImplemented,
			Message: kind + " is not implemented in this release: nothing is run for it", ObservedGeneration: object.GetGeneration(),
		}
		parts := split(object)
		if rayv1.ManagedElsewhere(parts.managedBy) || !meta.SetStatusCondition(parts.conditions, notice) {
			return reconcile.Result{}, nil
		}
		_, err := kube.PatchStatus(ctx, mgr.GetClient(), object, parts.status)
		if err == nil {
			events.Warning(object, notice.Reason, notice.Message)
		} else if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			err = nil
		}
		return reconcile.Result{}, err
	}
	return builder.ControllerManagedBy(mgr).For(example).Complete(reconcile.AsReconciler(mgr.GetClient(), reconciler[T](report)))
}

type reconciler[T client.Object] func(context.Context, T) (reconcile.Result, error)

func (r reconciler[T]) Reconcile(ctx context.Context, object T) (reconcile.Result, error) {
	return r(ctx, object)
}
