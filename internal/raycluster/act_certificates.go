package raycluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/certplan"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// provideCertificates sees to the CA, the two shared certificates and those of the pods that go by IP.
// No pod is created unless the shared ones are sound.
func (p *pass) provideCertificates(ctx context.Context, plan *certificatePlan) {
	if plan == nil {
		return
	}
	authority, err := p.provideCA(ctx, plan)
	if err != nil {
		p.provided.block(p.certificateCause(ctx, err))
		return
	}

	p.provided.sharedLeaves = map[string]*pki.Leaf{}
	for _, step := range plan.shared {
		leaf, err := p.provideCertificate(ctx, step, authority)
		if err != nil {
			p.provided.block(p.certificateCause(ctx, err))
			continue
		}
		p.provided.sharedLeaves[step.child.Leaf.Role] = leaf
	}

	if authority == nil {
		p.servePodsByCertManager(ctx, plan.pods)
	} else {
		p.servePodsByBuiltInCA(ctx, plan.pods, authority)
	}

	// Under the user's issuer only a certificate can tell what the CA is.
	p.provided.anchors = plan.anchors
	if leaf := p.provided.sharedLeaves[rayv1.NodeTypeWorker]; plan.anchors == nil && leaf != nil {
		p.provided.anchors = leaf.Anchors
	}
	p.provided.brokenCredentials = cmp.Or(p.caReplaced(p.provided.anchors), p.provided.brokenCredentials)
}

// certificateCause tells a wait from a failure, and records a failure for back-off.
func (p *pass) certificateCause(ctx context.Context, err error) *cause.Cause {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		p.lookAgainSoon()
		return cause.New(reasons.MTLSCertsNotReady, "the cluster is waiting for its certificates").Ranked(cause.Pending)
	}
	if errors.Is(err, certplan.ErrPending) {
		return cause.FromError(reasons.MTLSCertsNotReady, err).Ranked(cause.Pending)
	}
	return p.recordOnce(ctx, certificatesTask, err)
}

// provideCA returns the built-in CA, or nil under cert-manager.
func (p *pass) provideCA(ctx context.Context, plan *certificatePlan) (*pki.Authority, error) {
	if plan.impossible != nil {
		return nil, plan.impossible
	}
	if plan.authority != nil {
		return p.provideBuiltInCA(ctx, plan.authority)
	}
	// Each waits for the one before it: cert-manager backs off for long on an issuer whose CA is missing.
	for _, step := range plan.caRequests {
		if err := p.askCertManager(ctx, step); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (p *pass) provideBuiltInCA(ctx context.Context, step *authorityStep) (*pki.Authority, error) {
	authority, err := step.Make(p.cluster.Name, p.now)
	if err != nil || step.Action == certplan.Keep {
		return authority, err
	}
	secret := step.secret.DeepCopy()
	secret.Data, err = authority.Files()
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, rayv1.AnnotationRotateCA, p.cluster.Annotations[rayv1.AnnotationRotateCA])
	if err := p.writeSecret(ctx, secret); err != nil {
		return nil, err
	}
	p.announceDecision(ctx, step.Decision)
	return authority, nil
}

// provideCertificate returns the sound certificate that its Secret then holds.
func (p *pass) provideCertificate(ctx context.Context, step certificateStep, authority *pki.Authority) (*pki.Leaf, error) {
	if authority == nil {
		return step.stored.Leaf, p.askCertManager(ctx, step)
	}
	if step.Unusable != nil || step.Action == certplan.Keep {
		return step.stored.Leaf, step.Unusable
	}

	blank := step.child.Object.(*corev1.Secret)
	secret := cmp.Or(step.stored.Secret, blank).DeepCopy()
	if step.Action == certplan.UpdateTrust {
		secret.Data[pki.TrustFile] = authority.Bundle()
	} else {
		files, err := authority.Issue(step.child.Leaf.Names, rayspec.CertificateLifetime(&p.cluster.Spec), p.now)
		if err != nil {
			return nil, fmt.Errorf("the certificate of Secret %s cannot be issued: %w", secret.Name, err)
		}
		secret.Data = files
	}
	if err := p.writeSecret(ctx, secret); err != nil {
		return nil, err
	}
	p.announceDecision(ctx, step.Decision)
	return p.memory.leaves.parse(secret, p.now)
}

// writeSecret is locked on the version that was read, so a stale cache can overwrite no key.
func (p *pass) writeSecret(ctx context.Context, secret *corev1.Secret) error {
	name := secret.Name
	var err error
	if secret.UID == "" {
		err = p.Client.Create(ctx, secret)
	} else {
		err = p.Client.Update(ctx, secret)
	}
	if err != nil {
		return secretError(name, err)
	}
	return nil
}

// askCertManager fails unless what was asked for can be used.
func (p *pass) askCertManager(ctx context.Context, step certificateStep) error {
	if step.Apply {
		certificate := p.applyChild(ctx, step.child)
		if certificate == nil {
			return certplan.ErrPending // applyChild has said why
		}
		if step.Tie {
			if err := p.tie(ctx, step.stored.Secret, certificate); err != nil {
				return err
			}
		}
	}
	if step.Action == certplan.Discard || step.Action == certplan.Evict {
		if err := p.Delete(ctx, step.stored.Secret); err != nil {
			return err
		}
		p.announceDecision(ctx, step.Decision)
	}
	return step.Unusable
}

// tie makes a Secret go with its Certificate, and so with the cluster.
func (p *pass) tie(ctx context.Context, secret *corev1.Secret, certificate client.Object) error {
	tied := secret.DeepCopy()
	tied.OwnerReferences = append(tied.OwnerReferences, metav1.OwnerReference{
		APIVersion: desired.CertificateKind.GroupVersion().String(),
		Kind:       desired.CertificateKind.Kind,
		Name:       certificate.GetName(),
		UID:        certificate.GetUID(),
	})
	return p.MergePatch(ctx, tied, lockedMergeFrom(secret))
}

func (p *pass) servePodsByCertManager(ctx context.Context, steps []podStep) {
	for _, step := range steps {
		err := p.servePod(ctx, step, nil)
		if err == nil {
			continue
		}
		p.provided.note(p.certificateCause(ctx, err))
		if !errors.Is(err, certplan.ErrPending) {
			return // the next would fail alike
		}
	}
}

// servePodsByBuiltInCA issues several certificates at a time, since each pod waits for its own.
func (p *pass) servePodsByBuiltInCA(ctx context.Context, steps []podStep, authority *pki.Authority) {
	var due []podStep
	for _, step := range steps {
		if step.record || step.own.Action != certplan.Keep || step.own.Unusable != nil {
			due = append(due, step)
		}
	}
	err := inBatches(due, func(step podStep) error { return p.servePod(ctx, step, authority) })
	if err != nil {
		p.provided.note(p.certificateCause(ctx, err))
	}
}

func (p *pass) servePod(ctx context.Context, step podStep, authority *pki.Authority) error {
	leaf := p.provided.sharedLeaves[podstate.NodeType(step.pod)]
	if step.own != nil {
		own, err := p.provideCertificate(ctx, *step.own, authority)
		if err != nil {
			return err
		}
		leaf = own
	}
	if leaf == nil || !step.record {
		return nil
	}
	record := certplan.NewRecord(leaf, step.address)
	if err := p.annotate(ctx, step.pod, map[string]string{rayv1.AnnotationCertificate: record.String()}); err != nil {
		return fmt.Errorf("pod %s: %w", step.pod.Name, err)
	}
	return nil
}

func (p *pass) announceDecision(ctx context.Context, decision certplan.Decision) {
	switch why := decision.Why; {
	case why.Reason == reasons.MTLSSecretRepaired:
		p.warn(ctx, why.Reason, why.Message)
	case why.Reason != "":
		p.announce(ctx, why.Reason, why.Message)
	}
}
