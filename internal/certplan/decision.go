// Package certplan has the rules for a cluster's certificates: when to issue, renew, rotate, retire and repair.
// Each rule is a pure function from what was observed to a decision that carries its reason. Package pki does
// the X.509 work, and the RayCluster controller the writing.
package certplan

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Action is what to do to a CA's or a certificate's Secret.
type Action string

// The actions of the built-in provider.
const (
	Keep Action = "Keep"
	// Issue makes a CA or a certificate for the first time.
	Issue Action = "Issue"
	// Repair makes a new one in place of one that was damaged or deleted.
	Repair Action = "Repair"
	// Renew replaces a sound certificate.
	Renew Action = "Renew"
	// UpdateTrust changes the CAs that a certificate's holders accept, and keeps the certificate.
	UpdateTrust Action = "UpdateTrust"
	// Rotate makes the next CA, while the former one stays trusted.
	Rotate Action = "Rotate"
	// Retire ends the trust in former CAs.
	Retire Action = "Retire"
)

// The actions under cert-manager, besides Keep.
const (
	// Await waits for cert-manager.
	Await Action = "Await"
	// Discard deletes an unusable Secret, so that cert-manager issues it again.
	Discard Action = "Discard"
	// Evict deletes the built-in provider's Secret, to make way for cert-manager's.
	Evict Action = "Evict"
	// Reject leaves a Secret that only the user can put right.
	Reject Action = "Reject"
)

// Decision is an action and its reason.
type Decision struct {
	Action Action
	// Why has a Reason if the action deserves an event.
	Why cause.Cause
	// NextLook is when the decision would change by itself, or zero.
	NextLook time.Time
}

// Stored is a certificate's Secret as it was found.
type Stored struct {
	// Secret is nil if there is none.
	Secret *corev1.Secret
	// Leaf is the sound certificate in it. Otherwise Damage says what is wrong with the Secret's contents.
	Leaf   *pki.Leaf
	Damage error
}

func decide(action Action, reason, message string) Decision {
	return Decision{Action: action, Why: cause.Cause{Reason: reason, Message: message}}
}

// unannounced is a decision that deserves no event.
func unannounced(action Action, message string) Decision { return decide(action, "", message) }

func repaired(action Action, secret, damage, cure string) Decision {
	return decide(action, reasons.MTLSSecretRepaired, "Secret "+secret+" was unusable ("+damage+"): the operator "+cure)
}
