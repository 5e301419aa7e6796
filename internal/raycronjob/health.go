package raycronjob

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setHealth follows from Ready. As with Kubernetes' CronJob, the outcome of a run does not count.
func (p planner) setHealth() {
	p.status.ObservedGeneration = p.cron.Generation
	p.setJobHeldUp()
	verdict := health.Verdict{
		Stalled: health.CauseOf(p.status.Conditions, rayv1.ConditionReady, reasons.InvalidRayCronJobSpec),
	}
	verdict.Record(&p.status.Conditions, p.cron.Generation, p.now)
}
