package rayjob

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setDemands shows what Ray has not placed for the job. A demand that needs attention also becomes what the job waits for.
func (p *planner) setDemands() {
	why := demand.Summarize(demand.OfJob(p.spec, p.status))
	health.Flag(&p.status.Conditions, rayv1.ConditionDemandsUnmet, why, p.job.Generation, p.timestamp().Time)

	if why != nil && demand.NeedsAttention(why.Reason) && p.delay.Reason == reasons.Running {
		p.delay = *why
	}
}

// announceDemands sends an event when a demand of the job begins.
func (r *reconciler) announceDemands(job *rayv1.RayJob, status *rayv1.RayJobStatus) {
	demand.Announce(r.events, job, demand.OfJob(&job.Spec, &job.Status), demand.OfJob(&job.Spec, status))
}
