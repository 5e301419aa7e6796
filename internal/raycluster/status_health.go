package raycluster

import (
	"cmp"
	"slices"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setHealth says whether the present spec is rolled out. Ready cannot tell it, since old pods keep a cluster ready.
func (m *summary) setHealth() {
	m.judgeHealth().Record(&m.status.Conditions, m.cluster.Generation, m.now)
}

func (m *summary) judgeHealth() health.Verdict {
	headLost := health.CauseOf(m.status.Conditions, rayv1.ConditionReady, reasons.HeadPodLost)
	if why := cmp.Or(m.specFault(), headLost); why != nil {
		return health.Verdict{Stalled: why}
	}

	update := m.outdatedPods()
	if update == nil {
		return health.Verdict{}
	}
	halted := update.Reason == reasons.RollingUpdateHalted
	// A halt for want of a node or a certificate usually ends by itself, and Flux gives up at once on Stalled.
	passing := slices.Contains([]cause.Rank{cause.Starting, cause.HeldByGang, cause.Pending}, update.Rank)
	switch {
	case update.Reason == reasons.RollingUpdate, halted && passing:
		return health.Verdict{Reconciling: update}
	case update.Reason == reasons.RecreateBlocked, halted:
		return health.Verdict{Stalled: update}
	default:
		return health.Verdict{}
	}
}
