package rayservice

import (
	"cmp"
	"slices"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/reasons"
)

// serveRefusals are the outcomes of a Serve config that last until there is another config, or its code is stored again.
var serveRefusals = []string{
	reasons.ServeConfigRejected,
	reasons.ApplicationDeployFailed,
	reasons.StoredCodeMissing,
	reasons.StoredCodeDamaged,
}

// setHealth says whether the present spec is rolled out. Ready cannot tell it, since an earlier spec may be serving.
func (p *planner) setHealth() {
	verdict := p.judgeHealth()
	for _, why := range []*cause.Cause{verdict.Stalled, verdict.Reconciling} {
		if why != nil {
			why.Message = p.sanitize(why.Message)
		}
	}
	verdict.Record(&p.status.Conditions, p.service.Generation, p.timestamp().Time)
}

func (p *planner) judgeHealth() health.Verdict {
	stalled := cmp.Or(
		p.whyInvalid(),
		health.CauseOf(p.status.Conditions, rayv1.ConditionReady, reasons.InitializingTimeout),
		causeIfTrue(p.status, rayv1.ConditionUpgradeFailed),
	)
	if stalled != nil || reasons.ClassOf(p.status.Reason) == reasons.ClassOff {
		return health.Verdict{Stalled: stalled}
	}

	changing := p.whyChangingCluster()
	target := p.memberIn(p.activeStatus())
	if changing != nil {
		target = p.memberIn(p.pendingStatus())
	}
	if target == nil {
		return health.Verdict{Reconciling: changing}
	}

	// A cancelled upgrade leaves the active cluster on its old config until the next reconcile.
	if changing == nil && p.awaitsSpecsConfig(target) {
		return health.Verdict{Reconciling: target.because(reasons.WaitingForRay, "Serve has not been sent the config yet")}
	}

	// Ray's answer counts only if it is about the spec's config, which an edit may just have corrected.
	why := target.whyServeNotReady()
	answerIsStale := changing != nil && !target.followsSpec
	switch {
	case why == nil, answerIsStale:
		return health.Verdict{Reconciling: changing}
	case slices.Contains(serveRefusals, why.Reason):
		return health.Verdict{Stalled: why}
	case why.Reason == reasons.WaitingForRay && !p.editedSinceVerdict():
		return p.storedVerdict(changing)
	default:
		return health.Verdict{Reconciling: cmp.Or(changing, why)}
	}
}

func (s *snapshot) awaitsSpecsConfig(m *member) bool {
	return s.serveConfig != "" && m.config != s.serveConfig && !m.outdated()
}

func (s *snapshot) editedSinceVerdict() bool {
	return s.service.Status.ObservedGeneration != s.service.Generation
}

// storedVerdict stands until Ray answers, so that a restart of the operator changes no status.
func (s *snapshot) storedVerdict(changing *cause.Cause) health.Verdict {
	stored := &s.service.Status
	return health.Verdict{
		Stalled:     health.CauseOf(stored.Conditions, rayv1.ConditionStalled, serveRefusals...),
		Reconciling: cmp.Or(causeIfTrue(stored, rayv1.ConditionReconciling), changing),
	}
}
