package raycluster

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/certplan"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/limitrange"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

func newSuffix() string { return rand.String(desired.SuffixLength) }

// createHead first makes sure that there is no head that the cache does not show yet.
func (p *pass) createHead(ctx context.Context) (created bool) {
	unseenHead, err := p.census.hasHead(ctx, p.cluster, p.memory.lastHead)
	if err != nil {
		p.record(ctx, createHeadTask, err)
		return false
	}
	if unseenHead {
		p.lookAgainSoon()
		return false
	}

	p.memory.headSuffix = cmp.Or(p.memory.headSuffix, newSuffix())
	pod := p.builder.Pod(rayspec.Head(&p.cluster.Spec), desired.Slot{Suffix: p.memory.headSuffix})
	p.memory.lastHead = pod.Name
	err = p.createPod(ctx, pod)
	if !inDoubt(err) {
		p.memory.headSuffix = ""
	}
	p.record(ctx, createHeadTask, err)
	if err != nil {
		return false
	}
	p.announceCreation(ctx, kindHeadPod, pod)
	return true
}

func (p *pass) createPod(ctx context.Context, pod *corev1.Pod) error {
	name := pod.Name
	prefix := pod.GenerateName
	p.recordCertificate(pod)

	p.memory.ledger.Creating(pod, time.Now())
	p.memory.newPods.follow(pod, time.Now())
	err := p.createWithinLimits(caching.ForTrimming(ctx), pod)
	if err == nil {
		p.memory.newPods.confirm(pod)
		p.memory.ledger.Confirmed(pod, time.Now())
		return nil
	}
	if !inDoubt(err) {
		p.memory.ledger.Settle(name)
		p.memory.newPods.forget(name)
	}
	return withoutSuffix(err, name, prefix)
}

// createWithinLimits tries again if a LimitRange may have refused a size that the operator chose.
func (p *pass) createWithinLimits(ctx context.Context, pod *corev1.Pod, options ...client.CreateOption) error {
	err := p.Client.Create(ctx, pod, options...)
	if !apierrors.IsForbidden(err) {
		return err
	}

	// A refusal has left the pod as it was.
	sidecars := desired.DefaultSizedSidecars(&pod.Spec)
	if len(sidecars) == 0 {
		return err
	}
	changed := limitrange.FitSidecars(limitrange.List(ctx, p.Live, p.cluster.Namespace), sidecars)
	if !changed {
		return err
	}
	return p.Client.Create(ctx, pod, options...)
}

// recordCertificate notes on a new pod which shared certificate it will load.
func (p *pass) recordCertificate(pod *corev1.Pod) {
	leaf := p.provided.sharedLeaves[podstate.NodeType(pod)]
	if leaf != nil && p.builder.MountsRoleSecret(pod) {
		pod.Annotations[rayv1.AnnotationCertificate] = certplan.NewRecord(leaf, pod.Spec.Subdomain).String()
	}
}

// inDoubt reports whether a request that failed may have taken effect all the same.
func inDoubt(err error) bool {
	if err == nil {
		return false
	}
	var status apierrors.APIStatus
	answered := errors.As(err, &status)
	return !answered || status.Status().Code >= http.StatusInternalServerError
}

// withoutSuffix takes a pod's random suffix out of an error, so that each retry gives the same status.
func withoutSuffix(err error, name, prefix string) error {
	if prefix == "" {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), name, prefix))
}

// announceCreation leaves out the pods of a cluster's first start, which status shows well enough.
func (p *pass) announceCreation(ctx context.Context, kind string, pods ...*corev1.Pod) {
	if p.conditionTrue(rayv1.ConditionProvisioned) {
		p.announce(ctx, reasons.Done(apply.Create, kind), "Created "+describePods(pods))
	}
}
