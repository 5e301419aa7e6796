package rayservice

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
)

// actor carries out one plan. An action that is refused holds up the plan's step, but no other action.
type actor struct {
	*reconciler
	service *rayv1.RayService
	refusal *cause
	stale   bool
}

func (r *reconciler) act(ctx context.Context, s *snapshot, p *plan) (refusal *cause, stale bool) {
	a := &actor{reconciler: r, service: s.service}
	for _, label := range p.labels {
		patch := fmt.Sprintf(`{"metadata":{"uid":%q,"labels":{%q:%q}}}`, label.pod.UID, rayv1.LabelServe, label.value)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: label.pod.Namespace, Name: label.pod.Name}}
		a.outcome(apply.Update, "HeadPodServeLabel", "the label "+rayv1.LabelServe+"="+label.value+" of pod "+pod.Name,
			r.Client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(patch))))
	}
	for _, e := range p.edits {
		if err := r.Client.Patch(ctx, e.after, client.MergeFromWithOptions(e.before, client.MergeFromWithOptimisticLock{})); err != nil {
			a.outcome(apply.Update, rayv1.KindRayCluster, "RayCluster "+e.before.Name, err)
			continue
		}
		for _, notice := range e.notices {
			r.events.Normal(s.service, notice.reason, notice.message)
		}
	}
	if a.stale {
		return nil, true
	}
	if p.create != nil {
		a.outcome(apply.Create, rayv1.KindRayCluster, "RayCluster "+p.create.Name, r.Client.Create(ctx, p.create))
	}
	for _, object := range p.apply {
		kind, name := apply.KindOf(object), object.GetName()
		if _, change, err := r.Apply(ctx, object); change != apply.Unchanged || err != nil {
			a.outcome(change, kind, kind+" "+name, err)
		}
	}
	if len(p.remove) > 0 && a.refusal == nil && !a.stale {
		a.removeAll(ctx, p.remove)
	}
	return a.refusal, a.stale
}

// removeAll asks the API server first, since a new leader's cache can lack the status that names a cluster.
func (a *actor) removeAll(ctx context.Context, objects []client.Object) {
	live := &rayv1.RayService{}
	if a.Live.Get(ctx, client.ObjectKeyFromObject(a.service), live) != nil || live.ResourceVersion != a.service.ResourceVersion {
		a.stale = true
		return
	}
	for _, object := range objects {
		kind := apply.KindOf(object)
		a.outcome(apply.Delete, kind, kind+" "+object.GetName(), a.Delete(ctx, object))
	}
}

func (a *actor) outcome(verb apply.Change, kind, subject string, err error) {
	switch {
	case err == nil:
		a.events.Normal(a.service, string(verb)+"d"+kind, string(verb)+"d "+subject)
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err) && verb == apply.Update:
		a.stale = true
	case a.refusal == nil:
		a.refusal = &cause{"FailedTo" + string(verb) + kind, subject + ": " + err.Error()}
	}
}
