package certplan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/pki"
)

// ErrPending means that someone else is working on a certificate, and a watch will tell when it is done.
var ErrPending = errors.New("the cluster is waiting")

// RequestFacts is what the decision about one of cert-manager's Certificates depends on.
type RequestFacts struct {
	// Certificate is nil if there is none of that Name.
	Name        string
	Certificate *unstructured.Unstructured
	Stored      Stored
	// ClusterOwnsSecret tells that the built-in provider made the Secret.
	ClusterOwnsSecret bool
}

// Request is a decision about a Certificate and its Secret.
type Request struct {
	Decision
	// Apply tells whether the Certificate may be applied.
	Apply bool
	// Tie tells to make the Certificate an owner of its Secret, which cert-manager would otherwise leave behind.
	Tie bool
	// Unusable is why the Secret cannot be used yet. It wraps ErrPending if that needs nothing from the user.
	Unusable error
}

// ForRequest decides whether a Certificate's Secret is there to be used. It does not judge the contents.
func ForRequest(f RequestFacts) Request {
	secret := f.Stored.Secret
	if secret == nil {
		return f.await(cmp.Or(f.progress(), "its Secret is missing"))
	}

	// cert-manager would overwrite whatever Secret has the name, and would reuse the key of the built-in CA.
	issuedForIt := secret.Annotations["cert-manager.io/certificate-name"] == f.Name
	if !issuedForIt && f.ClusterOwnsSecret {
		const why = "the built-in provider's Secret is being removed"
		return Request{Decision: unannounced(Evict, why), Unusable: f.pending(why)}
	}
	if !issuedForIt {
		foreign := fmt.Errorf("the Secret %s: %w", secret.Name, apply.ErrForeign)
		return Request{Decision: unannounced(Reject, foreign.Error()), Unusable: foreign}
	}

	request := Request{Decision: unannounced(Keep, "cert-manager has issued it"), Apply: true}
	for _, owner := range secret.OwnerReferences {
		if f.Certificate != nil && owner.UID == f.Certificate.GetUID() {
			return request
		}
		if owner.Kind == desired.CertificateKind.Kind && owner.Name == f.Name {
			return f.await("the Secret of a deleted namesake has yet to go")
		}
	}
	request.Tie = true
	return request
}

// DeliveryFacts is what a certificate that cert-manager delivers is checked against.
type DeliveryFacts struct {
	RequestFacts
	Needed pki.Names
	// OwnCA tells that the cluster has a CA of its own, with the ids in CA. Otherwise the user names an issuer.
	OwnCA bool
	CA    []string
	// PodsRun tells that a pod may depend on a certificate of a former CA.
	PodsRun bool
}

// ForDelivery is ForRequest for a certificate that pods load, whose contents are checked too.
func ForDelivery(f DeliveryFacts) Request {
	request := ForRequest(f.RequestFacts)
	if request.Unusable != nil {
		return request
	}
	judged := f.judgeContents()
	judged.Tie = request.Tie
	return judged
}

func (f DeliveryFacts) judgeContents() Request {
	leaf := f.Stored.Leaf
	if leaf == nil {
		return f.judgeDamage()
	}
	fromFormerCA := f.OwnCA && !slices.Contains(f.CA, leaf.Signer)
	if fromFormerCA && !f.PodsRun {
		return f.discard("it is from a former CA")
	}
	if !leaf.Names.Covers(f.Needed) {
		return f.await(cmp.Or(f.progress(), "its names have changed"))
	}
	return Request{Decision: unannounced(Keep, "The certificate is sound"), Apply: true}
}

func (f DeliveryFacts) judgeDamage() Request {
	secret := f.Stored.Secret
	damage := f.Stored.Damage
	switch progress := f.progress(); {
	case progress != "":
		return f.await(progress)
	case f.OwnCA:
		return f.discard(damage.Error())
	case len(secret.Data[pki.TrustFile]) > 0:
		return f.await(damage.Error())
	}
	unusable := fmt.Errorf("spec.tlsOptions.issuerRef: Secret %s: %w: use an issuer that provides its CA", secret.Name, damage)
	return Request{Decision: unannounced(Reject, unusable.Error()), Apply: true, Unusable: unusable}
}

// discard is needed because cert-manager notices neither a damaged ca.crt nor a replaced CA, but only a missing Secret.
func (f RequestFacts) discard(damage string) Request {
	return Request{
		Decision: repaired(Discard, f.Stored.Secret.Name, damage, "deleted it, for cert-manager to issue it again"),
		Apply:    true,
		Unusable: f.pending("it is being issued again"),
	}
}

func (f RequestFacts) await(detail string) Request {
	return Request{Decision: unannounced(Await, detail), Apply: true, Unusable: f.pending(detail)}
}

func (f RequestFacts) pending(detail string) error {
	return fmt.Errorf("%w for cert-manager to issue Certificate %s: %s", ErrPending, f.Name, detail)
}

// progress is what cert-manager says of a Certificate that is not ready. It is empty if it is ready.
func (f RequestFacts) progress() string {
	const unseen = "cert-manager has not looked at it. If that lasts, check that cert-manager runs"
	if f.Certificate == nil {
		return unseen
	}
	issuing, failure := optional.ConditionOf(f.Certificate.Object, "Issuing", 0, "status", "conditions")
	ready, message := optional.ConditionOf(f.Certificate.Object, "Ready", 0, "status", "conditions")
	switch {
	case issuing == "False":
		return failure
	case ready == "True":
		return ""
	case ready == "False":
		return message + ". If that lasts, check that its issuer exists and is ready"
	}
	return unseen
}
