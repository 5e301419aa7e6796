package rayservice

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
)

const originIndex = "service"

// originOf names the service, or the service's cluster, that an object was made for.
func originOf(object client.Object) []string {
	if labels := object.GetLabels(); labels[rayv1.LabelOriginKind] == rayv1.KindRayService {
		return []string{labels[rayv1.LabelOriginName]}
	}
	return nil
}

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, cfg *config.Config) error {
	heads, err := raypoll.NewHeads(mgr, cfg)
	if err != nil {
		return err
	}
	r := &reconciler{
		Applier:  apply.Applier{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
		config:   cfg,
		events:   events.Recorder{Sink: mgr.GetEventRecorder("rayservice-controller")},
		heads:    heads,
		poller:   &raypoll.Serve{HTTP: heads.HTTP},
		optional: optional.Kinds{Live: mgr.GetAPIReader()},
	}
	if _, err := mgr.GetCache().GetInformer(ctx, &rayv1.RayService{}); err != nil {
		return err
	}
	wake := handler.EnqueueRequestsFromMapFunc(r.servicesOf)
	blueprint := builder.ControllerManagedBy(mgr).For(&rayv1.RayService{}).Watches(&corev1.Pod{}, wake).WatchesRawSource(r.poller.Source())
	for _, kind := range []client.Object{&rayv1.RayCluster{}, &corev1.Service{}, &discoveryv1.EndpointSlice{}} {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, originIndex, originOf); err != nil {
			return err
		}
		blueprint = blueprint.Watches(kind, wake)
	}
	controller, err := blueprint.Build(r)
	r.optional.Watch = func(_ context.Context, kind client.Object) error {
		return controller.Watch(source.Kind(mgr.GetCache(), kind, wake))
	}
	return err
}

// servicesOf finds the service that an object belongs to, itself or through its cluster.
func (r *reconciler) servicesOf(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	names := originOf(object)
	clusterName := ""
	if labels := object.GetLabels(); labels[rayv1.LabelServe] != "" {
		if clusterName = labels[rayv1.LabelCluster]; clusterName == "" {
			clusterName = labels[rayv1.LabelOriginName]
		}
	}
	cluster := &rayv1.RayCluster{}
	if clusterName != "" && r.Client.Get(ctx, types.NamespacedName{Namespace: object.GetNamespace(), Name: clusterName}, cluster, client.UnsafeDisableDeepCopy) == nil {
		names = append(names, originOf(cluster)...)
	}
	for _, name := range names {
		requests = append(requests, reconcile.Request{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: name}})
	}
	return requests
}
