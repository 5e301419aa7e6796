package rayservice

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
)

// outcome is how a plan's writes went. The zero value means that all have succeeded.
type outcome struct {
	// refusal is the first write that the API server turned down.
	refusal *cause.Cause
	// overridden is the first child that admission keeps from being as wanted. It holds nothing up.
	overridden *cause.Cause
	// stale means that the plan was made from a cache that was behind.
	stale bool
}

// actor makes the writes of one plan.
type actor struct {
	*reconciler
	outcome
	service *rayv1.RayService
	// routeMisleads tells that the Gateway or a backend that the route would name is someone else's.
	routeMisleads bool
}

// act carries out a plan. A refusal holds up the deletions and the plan's step, but no other write.
func (r *reconciler) act(ctx context.Context, service *rayv1.RayService, p *plan) outcome {
	a := &actor{reconciler: r, service: service}

	for _, label := range p.labels {
		a.labelHead(ctx, label)
	}
	for _, edit := range p.edits {
		a.editCluster(ctx, edit)
	}
	if a.stale {
		return a.outcome
	}

	if p.create != nil {
		a.createCluster(ctx, p.create)
	}
	for _, child := range p.apply {
		a.applyChild(ctx, child)
	}
	if a.stale || a.refusal != nil {
		return a.outcome
	}

	a.deleteChildren(ctx, p.remove)
	return a.outcome
}

func (a *actor) labelHead(ctx context.Context, label headLabel) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: label.pod.Namespace, Name: label.pod.Name}}
	patch := fmt.Sprintf(`{"metadata":{"uid":%q,"labels":{%q:%q}}}`, label.pod.UID, rayv1.LabelServe, label.value)
	err := a.Client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(patch)))

	subject := fmt.Sprintf("the label %s=%s of pod %s", rayv1.LabelServe, label.value, label.pod.Name)
	a.recordWrite(apply.Update, reasons.HeadPodServeLabel, subject, err)
}

func (a *actor) editCluster(ctx context.Context, edit clusterEdit) {
	patch := client.MergeFromWithOptions(edit.before, client.MergeFromWithOptimisticLock{})
	if err := a.Client.Patch(ctx, edit.after, patch); err != nil {
		a.recordChildWrite(apply.Update, edit.before, err)
		return
	}
	for _, e := range edit.events {
		a.events.Normal(a.service, e.reason, e.message)
	}
}

func (a *actor) createCluster(ctx context.Context, cluster *rayv1.RayCluster) {
	err := a.Client.Create(ctx, cluster.DeepCopy())
	a.recordChildWrite(apply.Create, cluster, err)
}

func (a *actor) applyChild(ctx context.Context, child client.Object) {
	if a.routeMisleads && apply.KindOf(child) == desired.HTTPRouteKind.Kind {
		return
	}

	// A request that fails can leave its object blank.
	_, change, err := a.Apply(ctx, child.DeepCopyObject().(client.Object))
	if errors.Is(err, apply.ErrForeign) && isNamedByRoute(child) {
		a.routeMisleads = true
	}
	if change != apply.Unchanged || err != nil {
		a.recordChildWrite(change, child, err)
	}
}

// isNamedByRoute is true of the Gateway, and of the serve Service that each cluster owns.
func isNamedByRoute(child client.Object) bool {
	ofCluster := metav1.GetControllerOfNoCopy(child).Kind == rayv1.KindRayCluster
	return ofCluster || apply.KindOf(child) == desired.GatewayKind.Kind
}

// deleteChildren asks the API server first, since a new leader's cache can lack the status that names a cluster.
func (a *actor) deleteChildren(ctx context.Context, children []client.Object) {
	if len(children) == 0 {
		return
	}

	live := &rayv1.RayService{}
	err := a.Live.Get(ctx, client.ObjectKeyFromObject(a.service), live)
	if err != nil || live.ResourceVersion != a.service.ResourceVersion {
		a.stale = true
		return
	}

	for _, child := range children {
		err := a.Delete(ctx, child)
		a.recordChildWrite(apply.Delete, child, err)
	}
}

func (a *actor) recordChildWrite(verb apply.Change, child client.Object, err error) {
	kind := apply.KindOf(child)
	a.recordWrite(verb, kind, kind+" "+child.GetName(), err)
}

// recordWrite makes an event of a write that has succeeded, and notes any other in the outcome.
func (a *actor) recordWrite(verb apply.Change, kind, subject string, err error) {
	goneBeforeUpdate := verb == apply.Update && apierrors.IsNotFound(err)
	switch {
	case err == nil:
		a.events.Normal(a.service, reasons.Done(verb, kind), string(verb)+"d "+subject)
	case apierrors.IsConflict(err) || goneBeforeUpdate:
		a.stale = true
	case apply.IsOverridden(err):
		a.overridden = cmp.Or(a.overridden, cause.Newf(reasons.ChangedByAdmission, "%s: %v", subject, err))
	case a.refusal == nil:
		reason := cmp.Or(admission.Reason(err), reasons.Refused(verb, kind))
		a.refusal = cause.Newf(reason, "%s: %v", subject, err)
	}
}
