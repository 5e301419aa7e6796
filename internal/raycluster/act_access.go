package raycluster

import (
	"context"
	"fmt"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/reasons"
)

// provideAccess grants before it revokes, so that a running autoscaler is never without rights.
func (p *pass) provideAccess(ctx context.Context, plan accessPlan) {
	p.applyInOrder(ctx, plan.applies)
	if plan.revoked == nil {
		return
	}

	t := childTask(apply.Delete, plan.revoked)
	if err := p.Delete(ctx, plan.revoked); err != nil {
		p.reportFailure(ctx, childFailure{task: t, err: t.about(err), blocks: true})
		return
	}
	const format = "Deleted RoleBinding %s, because its Role is not this cluster's, and is not the autoscaler's to have"
	p.announce(ctx, reasons.Done(t.verb, t.kind), fmt.Sprintf(format, t.subject))
}
