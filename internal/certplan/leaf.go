package certplan

import (
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/reasons"
)

// leaderSkew is how far the clock of the operator that issued a certificate may have been ahead of this one's.
const leaderSkew = time.Minute

// LeafFacts is what the decision about one certificate of the built-in provider depends on.
type LeafFacts struct {
	Now time.Time
	// Name is that of its Secret.
	Name   string
	Stored Stored

	Needed   pki.Names
	Lifetime time.Duration
	// CA is the authority as it is once its own decision has been carried out.
	CA Trust

	// Shared tells that all pods of one node type use it, and Loaded that a pod has started with it.
	Shared bool
	Loaded bool
	// PodsStranded tells that a running pod would refuse a certificate issued now.
	PodsStranded bool
}

// ForLeaf decides whether a certificate is issued, repaired, renewed or kept.
func ForLeaf(f LeafFacts) Decision {
	const cure = "issued a new certificate"
	leaf := f.Stored.Leaf
	switch {
	case f.Stored.Secret == nil && f.Loaded:
		return repaired(Repair, f.Name, "it was deleted", cure)
	case f.Stored.Secret == nil:
		return unannounced(Issue, "There is no certificate yet")
	case leaf == nil:
		return repaired(Repair, f.Name, f.Stored.Damage.Error(), cure)
	case !leaf.Names.Covers(f.Needed):
		return f.update(Renew, "a name or an address was missing")
	case !slices.Contains(f.CA.Trusts, leaf.Signer):
		return f.update(Renew, "its CA is no longer trusted")
	case leaf.Signer != f.CA.Signer && f.PodsStranded:
		return f.keepForStrandedPods()
	case leaf.Signer != f.CA.Signer:
		return f.update(Renew, "the cluster has a new CA")
	case !slices.Equal(leaf.Trusts, f.CA.Trusts):
		return f.update(Renew, "the trusted CAs have changed")
	case !f.Now.Before(leaf.RenewAt()):
		return f.update(Renew, "half of its life was over")
	case leaf.NotAfter.After(f.Now.Add(f.Lifetime + leaderSkew)):
		return f.update(Renew, "spec.tlsOptions.duration was lowered")
	}
	decision := unannounced(Keep, "The certificate is sound")
	decision.NextLook = leaf.RenewAt()
	return decision
}

// keepForStrandedPods lets a former CA's certificate serve for as long as it can, since running pods would refuse a new one.
func (f LeafFacts) keepForStrandedPods() Decision {
	decision := unannounced(Keep, "Running pods would refuse a certificate of the new CA")
	if !slices.Equal(f.Stored.Leaf.Trusts, f.CA.Trusts) {
		decision = f.update(UpdateTrust, "the trusted CAs have changed")
	}
	decision.NextLook = f.Stored.Leaf.NotAfter.Add(time.Second)
	return decision
}

// update announces a shared certificate only. An event for each pod's own would flood a large cluster.
func (f LeafFacts) update(action Action, because string) Decision {
	if !f.Shared {
		return unannounced(action, "The operator updated a pod's certificate, because "+because)
	}
	message := "The operator updated a shared certificate, because " + because + ". Running pods keep the one that they started with"
	return decide(action, reasons.MTLSCertificatesUpdated, message)
}
