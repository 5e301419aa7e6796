package rayjob

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/pace"
	"github.com/heliostat/heliostat/internal/usage"
)

// gatherPodEvents lets the pods that come or go together share one count.
const gatherPodEvents = time.Second

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// listPodsOf gives the cache's own pods, which must not be changed.
func (r *reconciler) listPodsOf(ctx context.Context, cluster *rayv1.RayCluster) ([]*corev1.Pod, error) {
	var labelled corev1.PodList
	if err := r.Client.List(ctx, &labelled, caching.InCluster(cluster)...); err != nil {
		return nil, err
	}
	var pods []*corev1.Pod
	for i := range labelled.Items {
		if metav1.IsControlledBy(&labelled.Items[i], cluster) {
			pods = append(pods, &labelled.Items[i])
		}
	}
	return pods, nil
}

// heldChanges wakes a job when a pod of its own cluster takes or frees room, which the cluster's status may not show.
func (r *reconciler) heldChanges() handler.EventHandler {
	held := func(pod client.Object) usage.Amounts { return usage.Held(pod.(*corev1.Pod)) }
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			if usage.Holds(e.Object.(*corev1.Pod)) {
				r.wakeHolder(ctx, e.Object, q)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if held(e.ObjectOld) != held(e.ObjectNew) {
				r.wakeHolder(ctx, e.ObjectNew, q)
			}
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
			r.wakeHolder(ctx, e.Object, q)
		},
	}
}

func (r *reconciler) wakeHolder(ctx context.Context, pod client.Object, q queue) {
	key := client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()[rayv1.LabelCluster]}
	cluster := &rayv1.RayCluster{}
	if err := r.Client.Get(ctx, key, cluster, client.UnsafeDisableDeepCopy); err != nil {
		return // the cluster's own event wakes the job
	}
	if job := usage.Parent(cluster, rayv1.KindRayJob); job != nil {
		key.Name = job.Name
		q.AddAfter(reconcile.Request{NamespacedName: key}, pace.Gather(pace.Workers(&cluster.Status), gatherPodEvents))
	}
}
