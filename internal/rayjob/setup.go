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
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/raypoll"
)

const clusterIndex = "cluster"

// Setup adds the controller to a manager.
func Setup(ctx context.Context, mgr manager.Manager, cfg *config.Config) error {
	heads, err := raypoll.NewHeads(mgr, cfg)
	if err != nil {
		return err
	}
	r := &reconciler{
		Applier:  apply.Applier{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
		config:   cfg,
		events:   events.Recorder{Sink: mgr.GetEventRecorder("rayjob-controller")},
		optional: optional.Kinds{Live: mgr.GetAPIReader()},
		heads:    heads,
		poller:   &raypoll.Jobs{HTTP: heads.HTTP},
	}
	if _, err := mgr.GetCache().GetInformer(ctx, &batchv1.Job{}); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &rayv1.RayJob{}, clusterIndex, func(job client.Object) []string {
		return []string{job.(*rayv1.RayJob).Status.RayClusterName}
	}); err != nil {
		return err
	}
	controller, err := builder.ControllerManagedBy(mgr).For(&rayv1.RayJob{}).Owns(&batchv1.Job{}).
		Watches(&rayv1.RayCluster{}, handler.EnqueueRequestsFromMapFunc(r.jobsOn)).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.jobsOn)).
		WatchesRawSource(r.poller.Source()).Build(r)
	r.optional.Watch = func(_ context.Context, kind client.Object) error {
		return controller.Watch(source.Kind(mgr.GetCache(), kind, handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &rayv1.RayJob{})))
	}
	return err
}

// jobsOn finds the jobs that run on a cluster, given the cluster or its head.
func (r *reconciler) jobsOn(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	cluster := object.GetName()
	if pod, ok := object.(*corev1.Pod); ok {
		if cluster = pod.Labels[rayv1.LabelCluster]; pod.Labels[rayv1.LabelNodeType] != rayv1.NodeTypeHead {
			return nil
		}
	}
	var jobs rayv1.RayJobList
	_ = r.Client.List(ctx, &jobs, client.InNamespace(object.GetNamespace()), client.MatchingFields{clusterIndex: cluster}, client.UnsafeDisableDeepCopy)
	for i := range jobs.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&jobs.Items[i])})
	}
	return requests
}
