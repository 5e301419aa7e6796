package rayservice

import (
	"cmp"
	"context"
	"slices"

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
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/nodes"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
)

// originIndex finds cached objects by what originOf says.
const originIndex = "service"

// originOf names the service, or the service's cluster, that an object was made for.
func originOf(object client.Object) []string {
	labels := object.GetLabels()
	if labels[rayv1.LabelOriginKind] != rayv1.KindRayService {
		return nil
	}
	return []string{labels[rayv1.LabelOriginName]}
}

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, heads raypoll.Heads, cfg *config.Config) error {
	optionalReader, err := optional.NewReader(mgr)
	if err != nil {
		return err
	}
	r := &reconciler{
		Applier:  apply.NewApplier(mgr.GetClient(), mgr.GetAPIReader()),
		config:   cfg,
		events:   events.Recorder{Sink: mgr.GetEventRecorder("rayservice-controller")},
		heads:    heads,
		poller:   &raypoll.Serve{HTTP: heads.HTTP, Code: heads.Code},
		nodes:    &nodes.Poller{Live: mgr.GetAPIReader()},
		optional: optional.Kinds{Live: optionalReader},
	}
	if _, err := mgr.GetCache().GetInformer(ctx, &rayv1.RayService{}); err != nil {
		return err
	}

	wake := handler.EnqueueRequestsFromMapFunc(r.servicesOf)
	watches := builder.ControllerManagedBy(mgr).
		WithOptions(backoff.ControllerOptions()).
		For(&rayv1.RayService{}, r.drains.Watch()).
		Watches(&corev1.Pod{}, r.pacedEvents()).
		Watches(&discoveryv1.EndpointSlice{}, r.pacedEvents()).
		Watches(&rayv1.RayCluster{}, wake).
		Watches(&corev1.Service{}, wake).
		WatchesRawSource(r.poller.Source()).
		WatchesRawSource(r.nodes.Source())
	for _, kind := range []client.Object{&rayv1.RayCluster{}, &corev1.Service{}, &discoveryv1.EndpointSlice{}} {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, originIndex, originOf); err != nil {
			return err
		}
	}
	controller, err := watches.Build(r)
	if err != nil {
		return err
	}

	r.optional.Watch = func(_ context.Context, kind client.Object) error {
		return controller.Watch(source.Kind(mgr.GetCache(), kind, wake))
	}
	return nil
}

// servicesOf finds the service that an object belongs to, itself or through its cluster.
func (r *reconciler) servicesOf(ctx context.Context, object client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, name := range slices.Concat(originOf(object), r.originOfCluster(ctx, object)) {
		key := types.NamespacedName{Namespace: object.GetNamespace(), Name: name}
		requests = append(requests, reconcile.Request{NamespacedName: key})
	}
	return requests
}

// originOfCluster is originOf for the cluster that a pod, a serve Service or its endpoints belong to.
func (r *reconciler) originOfCluster(ctx context.Context, object client.Object) []string {
	labels := object.GetLabels()
	name := cmp.Or(labels[rayv1.LabelCluster], labels[rayv1.LabelOriginName])
	if labels[rayv1.LabelServe] == "" || name == "" {
		return nil
	}

	cluster := &rayv1.RayCluster{}
	key := types.NamespacedName{Namespace: object.GetNamespace(), Name: name}
	if err := r.Client.Get(ctx, key, cluster, client.UnsafeDisableDeepCopy); err != nil {
		return nil
	}
	return originOf(cluster)
}
