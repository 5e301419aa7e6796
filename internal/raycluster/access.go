package raycluster

import (
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/reasons"
)

// pollNamesakes bounds how long someone else's Role stays bound once it is widened. The cache does not hold it.
const pollNamesakes = 10 * time.Second

// accessPlan is what to do to the autoscaler's RBAC.
type accessPlan struct {
	// applies are in order: each needs the one before it.
	applies []children.Child
	// revoked is a binding to delete whatever comes of the applies, or nil.
	revoked client.Object
}

// planAccess also acts on an invalid spec, which must not be a way to keep a binding.
func (p childPlanner) planAccess() {
	if p.namesakesErr != nil {
		t := childTask(apply.Create, p.builder.AutoscalerRole())
		p.blockOn(t, fmt.Errorf("the autoscaler's account, Role and binding cannot be read: %w", p.namesakesErr))
		return
	}

	facts := p.childFacts()
	p.access = accessPlan{applies: p.wantedWith(children.Access), revoked: children.UnsafeBinding(facts)}
	if children.HasForeignNamesake(facts) {
		p.alarm.At(p.now.Add(pollNamesakes))
	}
}

// planAutoscalerAccount holds a new head back until the account that its template names exists.
func (p childPlanner) planAutoscalerAccount() {
	if !p.accountMissing {
		return
	}
	why := cause.Newf(reasons.AutoscalerServiceAccountNotFound,
		"spec.headGroupSpec.template.spec.serviceAccountName: the account %q does not exist: create it, or remove the field",
		p.builder.AutoscalerAccount())
	p.known.block(why.Ranked(cause.NeedsUser))
	p.alarm.At(p.now.Add(pollMissing))
}
