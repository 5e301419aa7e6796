package raycronjob

import (
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setJobHeldUp passes on why a job cannot get its cluster, its pods or its submitter. Of several, it takes the
// first by name, so that the condition does not change with the order of a list.
func (p planner) setJobHeldUp() {
	var why *cause.Cause
	var first string
	for _, job := range sortByOutcome(p.jobs).active {
		awaited := meta.FindStatusCondition(job.Status.Conditions, rayv1.ConditionComplete)
		if awaited == nil || !reasons.IsHoldUp(awaited.Reason) {
			continue
		}
		if why == nil || job.Name < first {
			first = job.Name
			why = cause.Newf(awaited.Reason, "RayJob %s: %s", job.Name, awaited.Message)
		}
	}
	health.Flag(&p.status.Conditions, rayv1.ConditionJobHeldUp, why, p.cron.Generation, p.now)
}
