package raycluster

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
)

// gatherEvents lets a burst of changes to a cluster's children share one reconcile.
const gatherEvents = 50 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, cfg *config.Config) error {
	dashboards, err := raypoll.NewHeads(mgr, cfg)
	if err != nil {
		return err
	}
	r := &Reconciler{
		Applier:    apply.Applier{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
		config:     cfg,
		events:     events.Recorder{Sink: mgr.GetEventRecorder("raycluster-controller")},
		clock:      time.Now,
		census:     newHeadCensus(mgr.GetAPIReader()),
		optional:   optional.Kinds{Live: mgr.GetAPIReader()},
		apiServers: APIServers{Live: mgr.GetAPIReader()},
		dashboards: dashboards,
		activities: &raypoll.Activity{HTTP: dashboards.HTTP},
	}
	if _, err := mgr.GetCache().GetInformer(ctx, &rayv1.RayCluster{}); err != nil {
		return err
	}
	watched := []client.Object{&corev1.Pod{}, &batchv1.Job{}}
	for _, kind := range childKinds {
		watched = append(watched, kind.object)
	}
	blueprint := builder.ControllerManagedBy(mgr).For(&rayv1.RayCluster{}).WatchesRawSource(r.activities.Source())
	for _, kind := range watched {
		if err := caching.IndexByCluster(ctx, mgr.GetFieldIndexer(), kind); err != nil {
			return err
		}
		blueprint = blueprint.Watches(kind, r.childEvents())
	}
	controller, err := blueprint.Build(r)
	r.optional.Watch = func(ctx context.Context, kind client.Object) error {
		if err := caching.IndexByCluster(ctx, mgr.GetFieldIndexer(), kind); err != nil {
			return err
		}
		return controller.Watch(source.Kind(mgr.GetCache(), kind, r.childEvents()))
	}
	return err
}

// childEvents wakes the cluster that an object is labelled with. The label serves better than the
// owner: a cluster may be waiting for a deleted namesake's leftovers to go.
func (r *Reconciler) childEvents() handler.EventHandler {
	wake := func(object client.Object, q queue, gone bool) {
		key := types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[rayv1.LabelCluster]}
		if key.Name == "" {
			return
		}
		if pod, ok := object.(*corev1.Pod); ok {
			r.memories.sawPod(key, pod, gone)
		}
		q.AddAfter(reconcile.Request{NamespacedName: key}, gatherEvents)
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { wake(e.Object, q, false) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { wake(e.Object, q, true) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			wake(e.ObjectOld, q, false)
			wake(e.ObjectNew, q, false)
		},
	}
}
