package recorder

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historydraft"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
)

// change is an object as it is now, or as it was last seen.
type change struct {
	object client.Object
	isGone bool
}

// watchObjects only wakes runs, which then read the caches. What has gone is handed over, since no cache has it.
func (r *recorder) watchObjects(ctx context.Context) error {
	return errors.Join(
		watch(ctx, r.cached, &rayv1.RayJob{}, func(c change) { r.jobChanged(ctx, c) }),
		watch(ctx, r.cached, &rayv1.RayCluster{}, func(c change) { r.clusterChanged(ctx, c) }),
		watch(ctx, r.cached, &corev1.Pod{}, r.podChanged),
		watch(ctx, r.submitters, &corev1.Pod{}, r.submitterChanged),
	)
}

func watch(ctx context.Context, source cache.Cache, kind client.Object, handle func(change)) error {
	informer, err := source.GetInformer(ctx, kind)
	if err != nil {
		return err
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { handle(change{object: object.(client.Object)}) },
		UpdateFunc: func(before, after any) {
			// After a broken watch, a namesake arrives as an update.
			if old := before.(client.Object); old.GetUID() != after.(client.Object).GetUID() {
				handle(change{object: old, isGone: true})
			}
			handle(change{object: after.(client.Object)})
		},
		DeleteFunc: func(object any) {
			if missed, wasMissed := object.(toolscache.DeletedFinalStateUnknown); wasMissed {
				object = missed.Obj
			}
			handle(change{object: object.(client.Object), isGone: true})
		},
	})
	if err != nil {
		return err
	}
	toolscache.WaitForCacheSync(ctx.Done(), registration.HasSynced)
	return nil
}

func (r *recorder) jobChanged(ctx context.Context, c change) {
	job := c.object.(*rayv1.RayJob)
	if rayv1.ManagedElsewhere(job.Spec.ManagedBy) {
		return
	}

	about := subjectOf(job)
	summary, isRecorded := r.Store.Summary(about.key())
	isComplete := summary.Closed && !c.isGone
	if isComplete || (!isRecorded && r.hasExpired(job)) {
		return
	}
	r.tell(ctx, about, c)
}

func (r *recorder) hasExpired(job *rayv1.RayJob) bool {
	end := job.Status.EndTime
	return r.MaxAge > 0 && historydraft.HasFinished(job) && end != nil && time.Since(end.Time) > r.MaxAge
}

func (r *recorder) clusterChanged(ctx context.Context, c change) {
	cluster := c.object.(*rayv1.RayCluster)
	if rayv1.ManagedElsewhere(cluster.Spec.ManagedBy) {
		return
	}
	if lastsnapshot.IsRecorded(cluster) {
		r.tell(ctx, subjectOf(cluster), c)
	}
	for _, run := range r.interests.in(topic(cluster.UID)) {
		run.inbox.wake()
	}
}

func (r *recorder) podChanged(c change) {
	if cluster := metav1.GetControllerOfNoCopy(c.object); cluster != nil {
		for _, run := range r.interests.in(podsOf(cluster.UID)) {
			run.inbox.addChange(c)
		}
	}
}

func (r *recorder) submitterChanged(c change) {
	job := c.object.GetLabels()[rayv1.LabelOriginName]
	for _, run := range r.interests.in(submittersOf(c.object.GetNamespace(), job)) {
		run.inbox.addChange(c)
	}
}

// resumeRecords finds the objects that went while no recorder ran.
func (r *recorder) resumeRecords(ctx context.Context) {
	for _, namespace := range r.Store.Namespaces() {
		if len(r.Namespaces) > 0 && !slices.Contains(r.Namespaces, namespace) {
			continue
		}
		for _, summary := range r.Store.List(namespace, history.Query{}).Items {
			if summary.Closed && !summary.Deleted.IsZero() {
				continue
			}
			about := subject{kind: summary.Kind, namespace: namespace, name: summary.Name, uid: summary.UID}
			if object, _ := about.find(ctx, r.cached); object == nil {
				r.tell(ctx, about, change{})
			}
		}
	}
}

// tell starts a subject's run if it has none.
func (r *recorder) tell(ctx context.Context, about subject, c change) {
	if summary, _ := r.Store.Summary(about.key()); summary.Format > history.Format {
		return
	}

	r.lock.Lock()
	defer r.lock.Unlock()
	if r.isStopped {
		return
	}
	current := r.runs[about.key()]
	if current != nil {
		current.inbox.addChange(c)
		return
	}
	current = newRun(r, about)
	current.inbox.addChange(c)
	r.runs[about.key()] = current
	r.metrics.runs.Inc()
	r.running.Go(func() { current.follow(ctx) })
}

// retire reports false if the run has been told something since it last looked.
func (r *recorder) retire(done *run) bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	if done.inbox.hasNews() {
		return false
	}
	delete(r.runs, done.key())
	r.metrics.runs.Dec()
	return true
}
