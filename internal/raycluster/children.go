package raycluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/kube"
)

// pollMissing is how often to look for something of the user's that is not in the cache.
const pollMissing = 3 * time.Second

type childKind struct {
	object client.Object
	list   client.ObjectList
}

// childKinds are the long-lived children that every Kubernetes cluster can have.
var childKinds = []childKind{
	{&corev1.Service{}, &corev1.ServiceList{}},
	{&corev1.ServiceAccount{}, &corev1.ServiceAccountList{}},
	{&rbacv1.Role{}, &rbacv1.RoleList{}},
	{&rbacv1.RoleBinding{}, &rbacv1.RoleBindingList{}},
}

// child is a long-lived object that a cluster should have.
type child struct {
	client.Object
	// essential children must exist before a pod is created.
	essential bool
	// userMayProvide tells an ownerless namesake that is meant to stand in from one that is in the way.
	userMayProvide func(namesake client.Object) bool
}

// childID names a child within its cluster.
type childID struct{ kind, name string }

func idOf(object client.Object) childID {
	kind := object.GetObjectKind().GroupVersionKind().Kind
	if kind == "" {
		kind = reflect.TypeOf(object).Elem().Name()
	}
	return childID{kind, object.GetName()}
}

// syncChildren makes the long-lived children follow the spec, and notes in the snapshot what is amiss.
func (p *pass) syncChildren(ctx context.Context) {
	if !p.manageable() {
		service := &corev1.Service{}
		if p.Client.Get(ctx, client.ObjectKey{Namespace: p.cluster.Namespace, Name: p.cluster.Status.Head.ServiceName}, service) == nil {
			p.headService = service
		}
		return
	}
	wanted := map[childID]bool{}
	for _, child := range slices.Concat(p.services(), p.autoscalerAccess()) {
		id := idOf(child.Object)
		wanted[id] = true
		live := p.applyChild(ctx, id, child)
		if service, ok := live.(*corev1.Service); ok && id.name == p.build.HeadServiceName() {
			p.headService = service
		}
	}
	maps.DeleteFunc(p.refusals, func(t task, _ refusal) bool {
		return !t.onPods() && t.verb != kube.Delete && !wanted[childID{t.kind, t.subject}]
	})
	p.checkAutoscalerAccount(ctx)
	if p.valid() && p.obstacle == nil {
		p.prune(ctx, childKinds, wanted)
	}
}

// applyChild returns the child as it is now, or nil if there is none to use.
func (p *pass) applyChild(ctx context.Context, id childID, c child) client.Object {
	live, change, err := p.Apply(ctx, c.Object)
	if errors.Is(err, kube.ErrForeign) && metav1.GetControllerOfNoCopy(live) == nil && c.userMayProvide != nil && c.userMayProvide(live) {
		change, err = kube.Unchanged, nil
	}
	if apierrors.IsConflict(err) && change == kube.Update {
		p.alarm.at(p.now.Add(firstRetryDelay)) // the cache was behind
		return live
	}
	if err == nil {
		delete(p.refusals, task{kube.Create, id.kind, id.name})
		delete(p.refusals, task{kube.Update, id.kind, id.name})
		if change == kube.Update || change == kube.Create && p.conditionTrue(rayv1.ConditionProvisioned) {
			p.announce(ctx, string(change)+"d"+id.kind, fmt.Sprintf("%sd %s %s", change, id.kind, id.name))
		}
		return live
	}
	p.childFailed(ctx, task{change, id.kind, id.name}, err, c.essential && change == kube.Create)
	if change == kube.Create {
		return nil
	}
	return live
}

// childFailed reports a child that could not be made right. If it blocks, no pod is created meanwhile.
func (p *pass) childFailed(ctx context.Context, t task, err error, blocks bool) {
	p.outcome(ctx, t, fmt.Errorf("%s %s: %w", t.kind, t.subject, err))
	if why := p.refusals[t].cause; blocks {
		p.block(why)
	} else if p.trouble == nil {
		p.trouble = &why
	}
}

// block stops the creation of pods. The first reason given is the one reported.
func (s *snapshot) block(why cause) {
	if s.obstacle == nil {
		s.obstacle = &why
	}
}

// prune deletes the cluster's own children that are no longer wanted.
func (p *pass) prune(ctx context.Context, kinds []childKind, wanted map[childID]bool) {
	for _, kind := range kinds {
		list := kind.list.DeepCopyObject().(client.ObjectList)
		if err := p.Client.List(ctx, list, kube.InCluster(p.cluster)...); err != nil {
			p.childFailed(ctx, task{verb: kube.Delete, kind: idOf(kind.object).kind}, err, false)
			continue
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			object := item.(client.Object)
			id := idOf(object)
			if wanted[id] || !metav1.IsControlledBy(object, p.cluster) || object.GetDeletionTimestamp() != nil || p.stillInUse(object) {
				return nil
			}
			if err := p.Delete(ctx, object); err != nil {
				p.childFailed(ctx, task{kube.Delete, id.kind, id.name}, err, false)
			} else {
				p.announce(ctx, "Deleted"+id.kind, fmt.Sprintf("Deleted %s %s, which the spec no longer asks for", id.kind, id.name))
			}
			return nil
		})
	}
}

// stillInUse keeps a child that the spec has dropped for as long as pods made from the earlier spec need it.
func (s *snapshot) stillInUse(object client.Object) bool {
	switch object := object.(type) {
	case *corev1.Service:
		return s.formerServiceInUse(object)
	case *rbacv1.Role, *rbacv1.RoleBinding:
		return slices.ContainsFunc(s.heads, runsAutoscaler)
	case *corev1.ServiceAccount:
		return slices.ContainsFunc(s.pods, func(pod *corev1.Pod) bool { return pod.Spec.ServiceAccountName == object.Name })
	}
	return false
}
