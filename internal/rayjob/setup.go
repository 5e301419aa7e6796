package rayjob

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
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
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/poolwatch"
	"github.com/heliostat/heliostat/internal/raypoll"
)

// clusterIndex finds jobs by the name of their cluster.
const clusterIndex = "cluster"

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, heads raypoll.Heads, pools *poolwatch.Pools, cfg *config.Config) error {
	optionalReader, err := optional.NewReader(mgr)
	if err != nil {
		return err
	}
	r := &reconciler{
		Applier:  apply.NewApplier(mgr.GetClient(), mgr.GetAPIReader()),
		config:   cfg,
		events:   events.Recorder{Sink: mgr.GetEventRecorder("rayjob-controller")},
		optional: optional.Kinds{Live: optionalReader},
		heads:    heads,
		pools:    pools,
		outputs:  &raypoll.Outputs{HTTP: heads.HTTP, Live: mgr.GetAPIReader(), Writer: mgr.GetClient()},
		poller:   &raypoll.Jobs{HTTP: heads.HTTP, Code: heads.Code},
	}

	if _, err := mgr.GetCache().GetInformer(ctx, &batchv1.Job{}); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &rayv1.RayJob{}, clusterIndex, clusterNameOf); err != nil {
		return err
	}

	controller, err := builder.ControllerManagedBy(mgr).
		WithOptions(backoff.ControllerOptions()).
		For(&rayv1.RayJob{}, r.drains.Watch()).
		Owns(&batchv1.Job{}).
		Owns(&corev1.Service{}).
		Watches(&rayv1.RayCluster{}, r.clusterEvents()).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.jobsOnHead)).
		Watches(&corev1.Pod{}, r.heldChanges()).
		Watches(&rayv1.RayCluster{}, r.stockChanges()).
		Watches(&rayv1.RayJob{}, r.queueChanges()).
		WatchesRawSource(pools.Source(r.poolChanges())).
		WatchesRawSource(r.poller.Source()).
		WatchesRawSource(r.outputs.Source()).
		Build(r)
	if err != nil {
		return err
	}
	r.optional.Watch = func(_ context.Context, kind client.Object) error {
		wakeOwner := handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &rayv1.RayJob{})
		return controller.Watch(source.Kind(mgr.GetCache(), kind, wakeOwner))
	}
	return nil
}

func clusterNameOf(job client.Object) []string {
	return []string{job.(*rayv1.RayJob).Status.RayClusterName}
}

func (r *reconciler) jobsOnCluster(ctx context.Context, cluster client.Object) []reconcile.Request {
	return r.jobsOn(ctx, cluster.GetNamespace(), cluster.GetName())
}

func (r *reconciler) jobsOnHead(ctx context.Context, object client.Object) []reconcile.Request {
	pod := object.(*corev1.Pod)
	if !podstate.IsHead(pod) {
		return nil
	}
	return r.jobsOn(ctx, pod.Namespace, pod.Labels[rayv1.LabelCluster])
}

// jobsOn finds the jobs that run on a cluster.
func (r *reconciler) jobsOn(ctx context.Context, namespace, cluster string) []reconcile.Request {
	jobs := r.cachedJobsOn(ctx, namespace, cluster)
	var requests []reconcile.Request
	for i := range jobs {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&jobs[i])})
	}
	return requests
}

// cachedJobsOn gives the cache's own jobs, which must not be changed.
func (r *reconciler) cachedJobsOn(ctx context.Context, namespace, cluster string) []rayv1.RayJob {
	var jobs rayv1.RayJobList
	onCluster := client.MatchingFields{clusterIndex: cluster}
	if err := r.Client.List(ctx, &jobs, client.InNamespace(namespace), onCluster, client.UnsafeDisableDeepCopy); err != nil {
		return nil
	}
	return jobs.Items
}
