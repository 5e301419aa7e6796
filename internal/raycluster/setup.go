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
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/nodes"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/pace"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/rediscleanup"
)

// gatherEvents lets a burst of changes to a cluster's children share one reconcile. A large cluster waits longer.
const gatherEvents = 50 * time.Millisecond

// keysIndex finds the clusters of all namespaces by rediscleanup.KeysInUse.
const keysIndex = "redis-keys"

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, heads raypoll.Heads, cfg *config.Config) error {
	optionalReader, err := optional.NewReader(mgr)
	if err != nil {
		return err
	}
	r := &Reconciler{
		Applier:    apply.NewApplier(mgr.GetClient(), mgr.GetAPIReader()),
		config:     cfg,
		events:     events.Recorder{Sink: mgr.GetEventRecorder("raycluster-controller")},
		census:     newHeadCensus(mgr.GetAPIReader()),
		listings:   newKeyListings(mgr.GetAPIReader()),
		optional:   optional.Kinds{Live: optionalReader},
		apiServers: apiServers{live: mgr.GetAPIReader()},
		heads:      heads,
		activities: &raypoll.Activity{HTTP: heads.HTTP},
		nodes:      &nodes.Poller{Live: mgr.GetAPIReader()},
		members:    &raypoll.Members{HTTP: heads.HTTP},
		demands:    &raypoll.Demands{HTTP: heads.HTTP, ThroughProxy: cfg.UseKubernetesProxy},
		versions:   &raypoll.Versions{HTTP: heads.HTTP},
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &rayv1.RayCluster{}, keysIndex, keysOf); err != nil {
		return err
	}

	watched := []client.Object{&corev1.Pod{}, &batchv1.Job{}}
	for _, kind := range childKinds {
		watched = append(watched, kind.object)
	}
	watches := builder.ControllerManagedBy(mgr).
		WithOptions(backoff.ControllerOptions()).
		For(&rayv1.RayCluster{}, r.drains.Watch()).
		WatchesRawSource(r.activities.Source()).
		WatchesRawSource(r.versions.Source()).
		WatchesRawSource(r.demands.Source()).
		WatchesRawSource(r.members.Source()).
		WatchesRawSource(r.nodes.Source())
	for _, kind := range watched {
		if err := caching.IndexByCluster(ctx, mgr.GetFieldIndexer(), kind); err != nil {
			return err
		}
		watches = watches.Watches(kind, r.childEvents())
	}
	controller, err := watches.Build(r)
	if err != nil {
		return err
	}

	r.optional.Watch = func(ctx context.Context, kind client.Object) error {
		if err := caching.IndexByCluster(ctx, mgr.GetFieldIndexer(), kind); err != nil {
			return err
		}
		return controller.Watch(source.Kind(mgr.GetCache(), kind, r.childEvents()))
	}
	return nil
}

func keysOf(cluster client.Object) []string {
	if keys := rediscleanup.KeysInUse(cluster.(*rayv1.RayCluster)); keys != "" {
		return []string{keys}
	}
	return nil
}

// withKeysOf lists the cached clusters that use a cluster's storage namespace. They are shared: do not change them.
func withKeysOf(cluster *rayv1.RayCluster) []client.ListOption {
	return []client.ListOption{client.MatchingFields{keysIndex: rayspec.StorageNamespace(cluster)}, client.UnsafeDisableDeepCopy}
}

// childEvents wakes the cluster that an object is labelled with.
func (r *Reconciler) childEvents() handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
			r.childSeen(e.Object, q)
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			r.childSeen(e.ObjectOld, q)
			r.childSeen(e.ObjectNew, q)
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
			r.childGone(e.Object, q)
		},
	}
}

func (r *Reconciler) childSeen(object client.Object, q queue) {
	if memory := r.memoryOfPod(object); memory != nil {
		memory.ledger.Settle(object.GetName())
	} else if memory := r.memories.find(clusterOf(object)); memory != nil {
		memory.absent.heardOf(object)
	}
	r.wakeClusterOf(object, q)
}

func (r *Reconciler) childGone(object client.Object, q queue) {
	if memory := r.memoryOfPod(object); memory != nil {
		memory.podGone.Store(true)
	}
	r.wakeClusterOf(object, q)
}

// memoryOfPod is nil unless the object is a pod of a cluster that has been reconciled.
func (r *Reconciler) memoryOfPod(object client.Object) *memory {
	if _, isPod := object.(*corev1.Pod); !isPod {
		return nil
	}
	return r.memories.find(clusterOf(object))
}

// clusterOf goes by the label and not the owner, since a cluster may be waiting for a deleted namesake's leftovers to go.
func clusterOf(object client.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[rayv1.LabelCluster]}
}

// wakeClusterOf never keeps a head waiting for its cluster's size.
func (r *Reconciler) wakeClusterOf(object client.Object, q queue) {
	cluster := clusterOf(object)
	if cluster.Name == "" {
		return
	}

	delay := gatherEvents
	pod, isPod := object.(*corev1.Pod)
	isHead := isPod && podstate.IsHead(pod)
	if memory := r.memories.find(cluster); memory != nil && !isHead {
		delay = pace.Gather(int(memory.podCount.Load()), gatherEvents)
	}
	q.AddAfter(reconcile.Request{NamespacedName: cluster}, delay)
}
