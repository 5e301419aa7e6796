package raycluster

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/certplan"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// certificatePlan gathers the decisions of package certplan, in the order in which they are carried out.
type certificatePlan struct {
	// impossible is why nothing can be done.
	impossible error
	// authority is the built-in CA. Under cert-manager it is nil, and caRequests make the CA.
	authority  *authorityStep
	caRequests []certificateStep
	// anchors are the CAs through which a certificate issued now is accepted. They are unknown under the user's issuer.
	anchors []string

	shared []certificateStep
	pods   []podStep
}

type authorityStep struct {
	certplan.AuthorityDecision
	// secret is the stored one, or a blank one that is yet to be created.
	secret *corev1.Secret
}

// certificateStep is the decision about one certificate, of either provider.
type certificateStep struct {
	certplan.Request
	child  children.Child
	stored certplan.Stored
}

// podStep sees to a certificate that could not exist before its pod did: one with the pod's IP, or with the
// subdomain that a webhook gave it.
type podStep struct {
	pod *corev1.Pod
	// own is nil if the pod has its role's certificate.
	own *certificateStep
	// record tells to write the pod's record, for that address. That makes the kubelet refresh the volume at once.
	record  bool
	address string
}

// leafRule decides about one certificate.
type leafRule func(children.Child, certplan.Stored) certplan.Request

func (p childPlanner) planCertificates() {
	if p.builder.Posture.TLS == "" || len(p.wantedWith(children.Certificate)) == 0 {
		return
	}
	p.certificates = &certificatePlan{}
	planCA := p.planBuiltInCA
	if p.builder.Posture.TLS == rayv1.TLSProviderCertManager {
		planCA = p.planCertManagerCA
	}
	rule, err := planCA()
	if err != nil {
		p.certificates.impossible = err
		return
	}
	p.planForeignServices()
	p.planLeaves(rule)
}

// planBuiltInCA returns the rule for the certificates under that CA.
func (p childPlanner) planBuiltInCA() (leafRule, error) {
	name := p.builder.CASecretName()
	if err := p.checkOwnSecret(name); err != nil {
		return nil, err
	}
	facts := certplan.AuthorityFacts{
		Now:             p.now,
		Name:            name,
		Secret:          p.secrets[name].Secret,
		RotationRequest: p.cluster.Annotations[rayv1.AnnotationRotateCA],
		LeafLifetime:    rayspec.CertificateLifetime(&p.cluster.Spec),
		Pods:            p.pods,
	}
	var unreadable error
	for _, role := range []string{rayv1.NodeTypeHead, rayv1.NodeTypeWorker} {
		shared := p.builder.RoleSecretName(role)
		unreadable = cmp.Or(unreadable, p.checkOwnSecret(shared))
		facts.Shared = append(facts.Shared, p.secrets[shared].Stored)
	}

	decision := certplan.ForAuthority(facts)
	// A new CA must go on trusting what running pods trust, which only the shared certificates can tell.
	needsNewCA := decision.Stored == nil
	if needsNewCA && len(p.pods) > 0 && unreadable != nil {
		return nil, unreadable
	}
	blank := p.wantedWith(children.Authority)[0].Object.(*corev1.Secret)
	p.certificates.authority = &authorityStep{AuthorityDecision: decision, secret: cmp.Or(facts.Secret, blank)}
	p.certificates.anchors = decision.After.Anchors
	return p.builtInRule(decision.After), nil
}

// checkOwnSecret fails if a Secret could not be read, or is someone else's.
func (s *snapshot) checkOwnSecret(name string) error {
	stored := s.secrets[name]
	switch {
	case stored.err != nil:
		return secretError(name, stored.err)
	case stored.Secret != nil && !s.owns(stored.Secret):
		return secretError(name, apply.ErrForeign)
	}
	return nil
}

func secretError(name string, err error) error { return fmt.Errorf("the Secret %s: %w", name, err) }

func (s *snapshot) builtInRule(ca certplan.Trust) leafRule {
	stranded := certplan.AnyStranded(ca.Anchors, podstate.Staying(s.pods)...)
	return func(child children.Child, stored certplan.Stored) certplan.Request {
		leaf := child.Leaf
		if err := s.checkOwnSecret(leaf.Secret); err != nil {
			return certplan.Request{Unusable: err}
		}
		holders := s.pods
		if leaf.Pod != nil {
			holders = []*corev1.Pod{leaf.Pod}
		}
		return certplan.Request{Decision: certplan.ForLeaf(certplan.LeafFacts{
			Now:          s.now,
			Name:         leaf.Secret,
			Stored:       stored,
			Needed:       leaf.Names,
			Lifetime:     rayspec.CertificateLifetime(&s.cluster.Spec),
			CA:           ca,
			Shared:       leaf.Pod == nil,
			Loaded:       certplan.AnyRecorded(holders...),
			PodsStranded: stranded,
		})}
	}
}

// planCertManagerCA returns the rule for the certificates under that CA, or under the user's issuer.
func (p childPlanner) planCertManagerCA() (leafRule, error) {
	if err := cmp.Or(p.missingAPIs[desired.CertificateKind], p.missingAPIs[desired.IssuerKind]); err != nil {
		return nil, fmt.Errorf("spec.tlsOptions: %w: install cert-manager, or use the provider BuiltIn", err)
	}
	for _, child := range p.wantedWith(children.Authority) {
		p.certificates.caRequests = append(p.certificates.caRequests, p.decideCARequest(child))
	}
	ownCA := len(p.certificates.caRequests) > 0
	if secret := p.secrets[p.builder.CASecretName()].Secret; secret != nil {
		p.certificates.anchors = pki.TrustedIn(secret.Data[pki.CertificateFile])
	}

	podsRun := p.anyPodStays()
	return func(child children.Child, _ certplan.Stored) certplan.Request {
		facts, err := p.requestFacts(child, child.Leaf.Secret)
		if err != nil {
			return certplan.Request{Unusable: err}
		}
		return certplan.ForDelivery(certplan.DeliveryFacts{
			RequestFacts: facts,
			Needed:       child.Leaf.Names,
			OwnCA:        ownCA,
			CA:           p.certificates.anchors,
			PodsRun:      podsRun,
		})
	}, nil
}

func (s *snapshot) decideCARequest(child children.Child) certificateStep {
	if kindOf(child.Object) == desired.IssuerKind {
		return certificateStep{Request: certplan.Request{Apply: true}, child: child}
	}
	facts, err := s.requestFacts(child, s.builder.CASecretName())
	if err != nil {
		return certificateStep{Request: certplan.Request{Unusable: err}}
	}
	return certificateStep{Request: certplan.ForRequest(facts), child: child, stored: facts.Stored}
}

func (s *snapshot) requestFacts(child children.Child, secretName string) (certplan.RequestFacts, error) {
	secret := s.secrets[secretName]
	certificate := s.foundCertificates[child.Object.GetName()]
	facts := certplan.RequestFacts{
		Name:              child.Object.GetName(),
		Certificate:       certificate.object,
		Stored:            secret.Stored,
		ClusterOwnsSecret: secret.Secret != nil && s.owns(secret.Secret),
	}
	return facts, cmp.Or(secret.err, certificate.err)
}

func (p childPlanner) planLeaves(rule leafRule) {
	for _, child := range p.wantedWith(children.Certificate) {
		secret, wasRead := p.secrets[child.Leaf.Secret]
		if !wasRead {
			continue // it is not due, or is left for a later pass
		}
		request := awaitingServices(rule(child, secret.Stored), child.Leaf)
		step := certificateStep{Request: request, child: child, stored: secret.Stored}
		p.alarm.At(step.NextLook)
		if child.Leaf.Pod == nil {
			p.certificates.shared = append(p.certificates.shared, step)
		} else {
			p.certificates.pods = append(p.certificates.pods, ownCertificateStep(step))
		}
	}

	// A webhook may have given a pod another subdomain than the one that its record was written for.
	for _, pod := range podstate.Staying(p.pods) {
		if desired.MountedSecret(pod) == desired.PodSecretName(pod.Name) {
			continue
		}
		if record := certplan.RecordOf(pod); record != nil && record.For != pod.Spec.Subdomain {
			p.certificates.pods = append(p.certificates.pods, podStep{pod: pod, record: true, address: pod.Spec.Subdomain})
		}
	}
}

func ownCertificateStep(step certificateStep) podStep {
	pod := step.child.Leaf.Pod
	address := strings.Join(desired.PodIPs(pod), ",")
	record := certplan.RecordOf(pod)
	return podStep{pod: pod, own: &step, address: address, record: record == nil || record.For != address}
}

// caReplaced says that running pods would refuse a certificate issued now, or is nil.
func (s *snapshot) caReplaced(anchors []string) *cause.Cause {
	if !certplan.AnyStranded(anchors, podstate.Staying(s.pods)...) {
		return nil
	}
	const message = "The CA was replaced with no overlap of trust. Running pods will refuse any certificate that it issues: "
	return cause.New(reasons.CAReplaced, message+restartCure)
}
