package migrate

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/entrypoint"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (c *checker) checkEntrypoint(spec *rayv1.RayJobSpec) {
	if rayspec.HasStockSubmitter(spec) && entrypoint.SplitsInSubmitter(spec.Entrypoint) {
		c.note(Change, "in later attempts, all of the entrypoint would run on the cluster, and none of it in the submitter's shell")
	}
}

func (c *checker) checkCronJob(cron *rayv1.RayCronJob) {
	c.checkEntrypoint(&cron.Spec.JobTemplate)
	if cron.Status.LastScheduleTime == nil && !cron.Spec.Suspend {
		c.note(Change, "it has never run, perhaps because KubeRay's feature gate is off: it would start, with its latest missed run")
	}
}
