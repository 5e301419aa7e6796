package rayjob

import (
	"cmp"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setHealth has kstatus judge a RayJob as it does a Kubernetes Job. It waits for the start, and not for the end,
// because a job may run for longer than any deployment waits.
func (p *planner) setHealth() {
	stage := p.status.JobDeploymentStatus
	why := p.whyIncomplete()
	why.Reason = cmp.Or(why.Reason, string(stage), reasons.New)

	var verdict health.Verdict
	switch {
	case rayspec.WasStopped(p.status):
		// The job has done what its spec asks.
	case p.hasFailed(), why.Reason == reasons.InvalidRayJobSpec:
		verdict.Stalled = &why
	case stage == "", stage == rayv1.JobInitializing, stage == rayv1.JobRetrying:
		verdict.Reconciling = &why
	}
	verdict.Record(&p.status.Conditions, p.job.Generation, p.timestamp().Time)
}
