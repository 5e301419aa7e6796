package raycronjob

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// deletedJobs remembers the results of each RayCronJob's deleted jobs. A job with a short TTL can end and go
// between two passes.
type deletedJobs struct {
	lock sync.Mutex
	// byCron has the UID as well, since a RayCronJob can be made again under its name.
	byCron map[client.ObjectKey]map[types.UID]results
}

func (d *deletedJobs) onDelete(
	_ context.Context, deletion event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request],
) {
	job, ok := deletion.Object.(*rayv1.RayJob)
	if !ok {
		return
	}
	if key, uid := cronOf(job); uid != "" {
		d.note(job)
		queue.Add(reconcile.Request{NamespacedName: key})
	}
}

// cronOf gives no UID for a job that is not a run of a RayCronJob.
func cronOf(job *rayv1.RayJob) (client.ObjectKey, types.UID) {
	parent := metav1.GetControllerOfNoCopy(job)
	if parent == nil || parent.Kind != rayv1.KindRayCronJob || job.Labels[rayv1.LabelCronJob] != parent.Name {
		return client.ObjectKey{}, ""
	}
	return client.ObjectKey{Namespace: job.Namespace, Name: parent.Name}, parent.UID
}

func (d *deletedJobs) note(job *rayv1.RayJob) {
	key, uid := cronOf(job)
	if uid == "" {
		return
	}

	d.lock.Lock()
	defer d.lock.Unlock()
	if d.byCron == nil {
		d.byCron = map[client.ObjectKey]map[types.UID]results{}
	}
	if d.byCron[key] == nil {
		d.byCron[key] = map[types.UID]results{}
	}
	d.byCron[key][uid] = d.byCron[key][uid].with(resultsOf(job))
}

func (d *deletedJobs) of(cron *rayv1.RayCronJob) results {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.byCron[client.ObjectKeyFromObject(cron)][cron.UID]
}

func (d *deletedJobs) forget(key client.ObjectKey) {
	d.lock.Lock()
	defer d.lock.Unlock()
	delete(d.byCron, key)
}
