package rayservice

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	watched "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pace"
	"github.com/heliostat/heliostat/internal/podstate"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// pacedEvents wakes a service for its pods and their endpoints. Each reconcile reads them all, so the more there are,
// the longer a change waits for others to share it.
func (r *reconciler) pacedEvents() handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e watched.CreateEvent, q queue) {
			r.wakeInTime(ctx, e.Object, q)
		},
		UpdateFunc: func(ctx context.Context, e watched.UpdateEvent, q queue) {
			r.wakeInTime(ctx, e.ObjectOld, q)
			r.wakeInTime(ctx, e.ObjectNew, q)
		},
		DeleteFunc: func(ctx context.Context, e watched.DeleteEvent, q queue) {
			r.wakeInTime(ctx, e.Object, q)
		},
	}
}

func (r *reconciler) wakeInTime(ctx context.Context, changed client.Object, q queue) {
	for _, request := range r.servicesOf(ctx, changed) {
		service := &rayv1.RayService{}
		// A service that cannot be read counts as small.
		_ = r.Client.Get(ctx, request.NamespacedName, service, client.UnsafeDisableDeepCopy)
		q.AddAfter(request, delayFor(changed, &service.Status))
	}
}

// delayFor is nothing for a head, on which a failover depends, and for the workers of a service of ordinary size.
func delayFor(changed client.Object, status *rayv1.RayServiceStatus) time.Duration {
	const fewWorkers = 200
	workers := pace.Workers(&status.ActiveServiceStatus.RayClusterStatus) + pace.Workers(&status.PendingServiceStatus.RayClusterStatus)
	pod, isPod := changed.(*corev1.Pod)
	if workers <= fewWorkers || (isPod && podstate.IsHead(pod)) {
		return 0
	}
	return pace.Gather(workers, 0)
}
