package certplan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/reasons"
)

// nextCA stands for the id of a CA whose key is yet to be made. No certificate is signed by it or trusts it.
const nextCA = "next"

// Trust describes a CA by ids, so that its certificates can be judged before its key exists.
type Trust struct {
	Signer string
	// Trusts are the CAs that the holder of a new certificate accepts.
	Trusts []string
	// Anchors are the CAs that a peer can trust in order to accept a new certificate.
	Anchors []string
}

// AuthorityFacts is what the decision about the built-in CA depends on.
type AuthorityFacts struct {
	Now time.Time
	// Secret is nil if there is none of that Name.
	Name   string
	Secret *corev1.Secret
	// RotationRequest is the value of the cluster's annotation. Each new value asks for one rotation.
	RotationRequest string
	LeafLifetime    time.Duration
	// Pods are the cluster's, terminating ones included, and Shared the certificates that they share.
	Pods   []*corev1.Pod
	Shared []Stored
}

// AuthorityDecision is a decision about the CA, with what is needed to carry it out.
type AuthorityDecision struct {
	Decision
	// Stored is the CA in the Secret, or nil if that holds none.
	Stored *pki.Authority
	// Inherited is the PEM bundle that a new CA goes on trusting, because running pods do.
	Inherited []byte
	// After is the CA once the action is done.
	After Trust
}

// ForAuthority decides whether the built-in CA is issued, repaired, rotated, retired or kept.
func ForAuthority(f AuthorityFacts) AuthorityDecision {
	if f.Secret == nil && AnyRecorded(f.Pods...) {
		return f.replace(repaired(Repair, f.Name, "it was deleted", "made a new CA"))
	}
	if f.Secret == nil {
		return f.replace(unannounced(Issue, "The cluster has no CA yet"))
	}
	stored, damage := pki.ParseAuthority(f.Secret.Data, f.Now)
	if damage != nil {
		return f.replace(repaired(Repair, f.Name, damage.Error(), "made a new CA"))
	}

	requested := f.RotationRequest != "" && f.RotationRequest != f.Secret.Annotations[rayv1.AnnotationRotateCA]
	switch {
	case requested:
		return rotate(stored, "the annotation "+rayv1.AnnotationRotateCA+" asks for it")
	case stored.NeedsRotation(f.LeafLifetime, f.Now):
		return rotate(stored, "it is near its end")
	case stored.Overlapping() && !f.formerCAInUse(stored):
		return AuthorityDecision{
			Decision: decide(Retire, reasons.MTLSCARetired, "The former CA is no longer trusted, because its last pod is gone"),
			Stored:   stored,
			After:    trustOf(stored.Alone()),
		}
	}
	return AuthorityDecision{Decision: unannounced(Keep, "The CA is sound"), Stored: stored, After: trustOf(stored)}
}

func trustOf(authority *pki.Authority) Trust {
	return Trust{Signer: authority.ID(), Trusts: authority.Trusts(), Anchors: authority.Anchors()}
}

// replace makes a CA that the former one cannot vouch for, since its key is not at hand.
func (f AuthorityFacts) replace(decision Decision) AuthorityDecision {
	inherited := f.trustOfRunningPods()
	return AuthorityDecision{
		Decision:  decision,
		Inherited: inherited,
		After: Trust{
			Signer:  nextCA,
			Trusts:  append([]string{nextCA}, pki.TrustedIn(inherited)...),
			Anchors: []string{nextCA},
		},
	}
}

func (f AuthorityFacts) trustOfRunningPods() []byte {
	if len(f.Pods) == 0 {
		return nil
	}
	for _, shared := range f.Shared {
		if shared.Leaf != nil {
			return shared.Secret.Data[pki.TrustFile]
		}
	}
	return nil
}

func rotate(stored *pki.Authority, because string) AuthorityDecision {
	message := "The operator rotated the CA, because " + because + ". The former one is trusted until its last pod is gone"
	return AuthorityDecision{
		Decision: decide(Rotate, reasons.MTLSCARotated, message),
		Stored:   stored,
		After: Trust{
			Signer:  nextCA,
			Trusts:  append([]string{nextCA}, stored.Trusts()...),
			Anchors: append([]string{nextCA}, stored.Anchors()...),
		},
	}
}

func (f AuthorityFacts) formerCAInUse(authority *pki.Authority) bool {
	return slices.ContainsFunc(f.Pods, func(pod *corev1.Pod) bool {
		if podstate.Ended(pod) {
			return false
		}
		if record := RecordOf(pod); record != nil {
			return record.Signer != authority.ID()
		}
		// A pod with no record yet may have been handed a certificate just before the rotation.
		return pod.Status.PodIP != ""
	})
}

// Make gives the CA that the decision asks for. It generates a key, and so is the one function here that is not pure.
func (d AuthorityDecision) Make(cluster string, now time.Time) (*pki.Authority, error) {
	switch d.Action {
	case Issue, Repair:
		return pki.NewAuthority(cluster, d.Inherited, now)
	case Rotate:
		return d.Stored.Rotate(cluster, now)
	case Retire:
		return d.Stored.Alone(), nil
	}
	return d.Stored, nil
}
