package rayjob

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
)

// setSpecWarning keeps SpecWarning while the spec has warnings. A finished job keeps those that it ran with.
func (p *planner) setSpecWarning() {
	stored := &p.job.Status
	alreadyJudged := stored.JobDeploymentStatus != "" && stored.ObservedGeneration == p.job.Generation
	if alreadyJudged || finished(stored) {
		return
	}

	warnings := validate.Object(p.job, p.config).Warnings
	if len(warnings) == 0 {
		meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionSpecWarning)
		return
	}
	why := cause.New(reasons.QuestionableSpec, clip.Text(warnings.String(), maxStatusMessage))
	p.setCondition(rayv1.ConditionSpecWarning, metav1.ConditionTrue, *why)
}
