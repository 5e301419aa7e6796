package raycluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// pollMissing is how often to look for something of the user's that is not in the cache.
const pollMissing = 3 * time.Second

// child is a long-lived object that a cluster should have.
type child struct {
	client.Object
	// essential children must exist before a pod is created.
	essential bool
	// standsIn tells a namesake that the user means to be used as it is from one that is in the way.
	standsIn func(namesake client.Object) bool
}

func ownerless(object client.Object) bool { return metav1.GetControllerOfNoCopy(object) == nil }

// childID names a child within its cluster.
type childID struct{ kind, name string }

func idOf(object client.Object) childID { return childID{apply.KindOf(object), object.GetName()} }

// syncChildren makes the long-lived children follow the spec, and notes in the snapshot what is amiss.
func (p *pass) syncChildren(ctx context.Context) {
	p.wanted, p.failed = sets.New[childID](), sets.New[task]()
	if !p.manageable() {
		p.observeHeadService(ctx, p.cluster.Status.Head.ServiceName)
		if p.cluster.DecodeError == "" {
			p.syncTLS(ctx) // a bad edit must not let the running pods' certificates lapse
		}
		return
	}
	p.syncHeadService(ctx)
	p.choosePosture(ctx)
	for _, child := range slices.Concat(p.otherServices(), p.autoscalerAccess()) {
		p.applyChild(ctx, child)
	}
	p.checkAutoscalerAccount(ctx)
	p.syncNetworkPolicies(ctx)
	p.syncToken(ctx)
	p.syncIngress(ctx)
	p.syncClaim(ctx)
	p.syncGang(ctx)
	p.syncDisruptionBudgets(ctx)
	if !p.postureInDoubt {
		p.syncTLS(ctx)
		if p.valid() {
			p.prune(ctx)
		}
	}
	maps.DeleteFunc(p.refusals, func(t task, _ refusal) bool { return !t.onPods() && t != shutdownTask && !p.failed.Has(t) })
}

func (p *pass) syncDisruptionBudgets(ctx context.Context) {
	for _, group := range rayspec.Groups(&p.cluster.Spec) {
		if budget := p.build.DisruptionBudget(group); budget != nil && !p.verdict.Faults.Under(group.Path) {
			p.applyChild(ctx, child{Object: budget})
		}
	}
}

// keep saves a child from being pruned.
func (p *pass) keep(object client.Object) { p.wanted.Insert(idOf(object)) }

// applyChild returns the child as it is now, or nil if there is none to use.
func (p *pass) applyChild(ctx context.Context, c child) client.Object {
	p.keep(c.Object)
	id := idOf(c.Object)
	live, change, err := p.Apply(ctx, c.Object)
	switch {
	case errors.Is(err, apply.ErrForeign) && c.standsIn != nil && c.standsIn(live):
	case apierrors.IsConflict(err) && change == apply.Update:
		p.alarm.At(p.now.Add(firstRetryDelay)) // the cache was behind
	case err != nil:
		// A policy that could not be tightened isolates no better than one that is missing.
		blocks := c.essential && (change == apply.Create || id.kind == kindNetworkPolicy)
		if p.childFailed(ctx, task{change, id.kind, id.name}, fmt.Errorf("%s %s: %w", id.kind, id.name, err), blocks); change == apply.Create {
			return nil
		}
	case change == apply.Update || change == apply.Create && p.conditionTrue(rayv1.ConditionProvisioned):
		p.announce(ctx, string(change)+"d"+id.kind, fmt.Sprintf("%sd %s %s", change, id.kind, id.name))
	}
	if live != nil {
		p.drift = append(p.drift, apply.DescribeDrift(live)...)
	}
	return live
}

// childFailed reports a child that could not be made right. If it blocks, no pod is created meanwhile.
func (p *pass) childFailed(ctx context.Context, t task, err error, blocks bool) {
	if !p.failed.Has(t) {
		p.failed.Insert(t)
		p.outcome(ctx, t, err)
	}
	if why := p.refusals[t].cause; blocks {
		p.block(why)
	} else {
		p.note(why)
	}
}

// block stops the creation of pods. The first reason given is the one reported.
func (s *snapshot) block(why cause) {
	if s.obstacle == nil {
		s.obstacle = &why
	}
}

// note reports a fault that stops no pod from being created.
func (s *snapshot) note(why cause) {
	if s.trouble == nil {
		s.trouble = &why
	}
}

func (s *snapshot) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.cluster.Namespace, Name: name}
}

func (s *snapshot) owns(object metav1.Object) bool { return metav1.IsControlledBy(object, s.cluster) }
