package raycluster

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	tokenBytes = 32
	// podGroupProtection is the finalizer by which Kubernetes holds a PodGroup for as long as a pod names it.
	podGroupProtection = "scheduling.k8s.io/podgroup-protection"
)

// actOnChildren carries a plan out, and leaves what came of it in p.provided. One child's failure holds up no other.
func (p *pass) actOnChildren(ctx context.Context, plan *childPlan) {
	p.provided = plan.known
	p.alarm.At(plan.alarm.Next)

	if plan.headService != nil {
		p.provided.headService, _ = p.applyChild(ctx, *plan.headService).(*corev1.Service)
	}
	if p.headNameChangesWith(p.provided.headService) {
		p.provided.block(cause.New(reasons.Starting, "the head Service is being changed").Ranked(cause.Starting))
		p.lookAgainSoon()
		return
	}

	for _, failure := range plan.failures {
		p.reportFailure(ctx, failure)
	}
	p.applyAll(ctx, plan.applies)
	p.provideAccess(ctx, plan.access)
	p.provideToken(ctx, plan.token)
	p.provideClaim(ctx, plan.claim)
	p.provideGang(ctx, plan.gang)
	p.provideCertificates(ctx, plan.certificates)

	p.prune(ctx, plan.surplus)
	if p.provided.blocker == nil {
		p.prune(ctx, plan.formerServices)
	}
	p.forgetRefusals(func(t task) bool { return t.onChildren() && !p.failed.Has(t) })
}

func (p *pass) applyAll(ctx context.Context, wanted []children.Child) {
	for _, child := range wanted {
		if child.Upkeep == children.Exposure && p.provided.headService == nil {
			continue // it would expose whichever Service has the name
		}
		live := p.applyChild(ctx, child)
		if child.Upkeep == children.Exposure {
			p.provided.exposure = live
			p.provided.note(routeRejection(live))
		}
	}
}

// applyInOrder stops at the first child that cannot be used.
func (p *pass) applyInOrder(ctx context.Context, wanted []children.Child) {
	for _, child := range wanted {
		live := p.applyChild(ctx, child)
		if live == nil {
			return
		}
	}
}

// applyChild returns the child as it is now, or nil if there is none to use.
func (p *pass) applyChild(ctx context.Context, child children.Child) client.Object {
	// Creating overwrites an object with the API server's answer, and this one is the snapshot's.
	wanted := child.Object.DeepCopyObject().(client.Object)
	provide := p.Apply
	if child.Upkeep == children.HeadService && p.isNew() {
		provide = p.ApplyNew
	}
	live, change, err := provide(ctx, wanted)
	t := childTask(change, child.Object)
	if child.Fallback != nil && apply.GrantsTooMuch(err) {
		p.reportFailure(ctx, childFailure{task: t, err: t.about(fmt.Errorf("%s: %w", child.Fallback.Loss, err))})
		child.Object = child.Fallback.Object
		child.Fallback = nil
		return p.applyChild(ctx, child)
	}
	err = explainRouteRefusal(child.Object, err)

	standsIn := errors.Is(err, apply.ErrForeign) && child.StandsIn != nil && child.StandsIn(live)
	cacheWasBehind := apierrors.IsConflict(err) && change == apply.Update
	switch {
	case err == nil:
		p.announceChange(ctx, t)
	case cacheWasBehind:
		p.lookAgainSoon()
	case !standsIn:
		// A policy that could not be tightened isolates no better than one that is missing.
		asGoodAsMissing := change == apply.Create || loosensIsolation(t, err)
		p.reportFailure(ctx, childFailure{task: t, err: t.about(err), blocks: child.Essential && asGoodAsMissing})
		if change == apply.Create {
			return nil
		}
	}
	if live != nil {
		p.provided.drift = append(p.provided.drift, apply.DescribeDrift(live)...)
	}
	return live
}

// loosensIsolation reports whether a failure leaves a network policy with other rules than the wanted ones.
func loosensIsolation(t task, err error) bool {
	overridden, isOverridden := errors.AsType[*apply.Overridden](err)
	onlyMetadata := isOverridden && !overridden.InSpec()
	return t.kind == kindNetworkPolicy && !onlyMetadata
}

// about names the child that an error is about.
func (t task) about(err error) error { return fmt.Errorf("%s %s: %w", t.kind, t.subject, err) }

// announceChange leaves out what is created at a cluster's first start, which status shows well enough.
func (p *pass) announceChange(ctx context.Context, done task) {
	firstStart := done.verb == apply.Create && !p.conditionTrue(rayv1.ConditionProvisioned)
	if done.verb == apply.Unchanged || firstStart {
		return
	}
	p.announce(ctx, reasons.Done(done.verb, done.kind), fmt.Sprintf("%sd %s %s", done.verb, done.kind, done.subject))
}

func (p *pass) reportFailure(ctx context.Context, failure childFailure) {
	why := p.recordOnce(ctx, failure.task, failure.err)
	if failure.blocks {
		p.provided.block(why)
	} else {
		p.provided.note(why)
	}
}

// recordOnce records only the first failure of each task in a pass, and returns the cause for status.
func (p *pass) recordOnce(ctx context.Context, t task, err error) *cause.Cause {
	if !p.failed.Has(t) {
		p.failed.Insert(t)
		p.record(ctx, t, err)
	}
	return new(t.causeOfRefusal(err))
}

func (p *pass) provideToken(ctx context.Context, plan *tokenPlan) {
	if plan == nil {
		return
	}
	if err := p.writeToken(ctx, plan); err != nil {
		failure := tokenFailure(plan.wanted, err)
		failure.blocks = plan.create // a token that lacks only its labels protects the pods as well as any
		p.reportFailure(ctx, failure)
		if failure.blocks {
			return
		}
	}
	p.provided.brokenCredentials = plan.replaced
}

func (p *pass) writeToken(ctx context.Context, plan *tokenPlan) error {
	if plan.create {
		token := make([]byte, tokenBytes)
		_, _ = rand.Read(token) // it never fails
		secret := plan.wanted.DeepCopy()
		secret.Data = map[string][]byte{desired.TokenKey: base64.StdEncoding.AppendEncode(nil, token)}
		return p.Client.Create(ctx, secret)
	}
	if plan.unlabelled != nil {
		secret := plan.unlabelled.DeepCopy()
		secret.Labels = plan.wanted.Labels
		return p.MergePatch(ctx, secret, client.MergeFrom(plan.unlabelled))
	}
	return nil
}

func (p *pass) provideClaim(ctx context.Context, plan *claimPlan) {
	if plan == nil {
		return
	}
	if plan.create != nil {
		if err := p.Client.Create(ctx, plan.create.DeepCopy()); err != nil {
			p.reportFailure(ctx, claimFailure(plan.create.Name, err).blocking())
			return
		}
		p.announce(ctx, reasons.CreatedPVC, "Created PersistentVolumeClaim "+plan.create.Name)
		return
	}

	claim := plan.existing.DeepCopy()
	for _, edit := range plan.edits {
		patch := lockedMergeFrom(claim.DeepCopy())
		edit(claim)
		if err := p.Client.Patch(ctx, claim, patch); err != nil {
			p.reportFailure(ctx, claimFailure(plan.existing.Name, err))
			return
		}
	}
}

func lockedMergeFrom(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

func (p *pass) provideGang(ctx context.Context, plan gangPlan) {
	if plan.resized != nil {
		if err := p.deleteChild(ctx, plan.resized); err != nil {
			p.reportFailure(ctx, childFailure{task: childTask(apply.Delete, plan.resized), err: err, blocks: true})
		}
		p.provided.block(cause.New(reasons.Starting, "the gang's size is being changed").Ranked(cause.Starting))
	}
	p.applyInOrder(ctx, plan.applies)
}

func (p *pass) prune(ctx context.Context, surplus []client.Object) {
	for _, object := range surplus {
		t := childTask(apply.Delete, object)
		if err := p.deleteChild(ctx, object); err != nil {
			p.reportFailure(ctx, childFailure{task: t, err: t.about(err)})
			continue
		}
		// A pod's own certificate goes with each pod, which deserves no event.
		if !strings.HasPrefix(t.subject, desired.PodSecretName("")) {
			message := fmt.Sprintf("Deleted %s %s, which the spec no longer asks for", t.kind, t.subject)
			p.announce(ctx, reasons.Done(t.verb, t.kind), message)
		}
	}
}

func (p *pass) deleteChild(ctx context.Context, object client.Object) error {
	if finalizer.Has(object, podGroupProtection) {
		if err := finalizer.Remove(ctx, p.Client, object, podGroupProtection); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return p.Delete(ctx, object)
}
