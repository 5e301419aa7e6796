package rayservice

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
)

// setSpecWarning keeps SpecWarning while the Serve config names a local path, so that this shows before a cluster is
// up. Warnings about rayClusterConfig are on the clusters.
func (p *planner) setSpecWarning() {
	if !p.editedSinceVerdict() {
		return
	}

	var why *cause.Cause
	if warnings := validate.LocalCodeOfService(&p.service.Spec); len(warnings) > 0 {
		why = cause.New(reasons.QuestionableSpec, warnings.String())
		p.warn(why.Reason, why.Message)
	}
	health.Flag(&p.status.Conditions, rayv1.ConditionSpecWarning, why, p.service.Generation, p.now)
}
