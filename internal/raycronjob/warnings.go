package raycronjob

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setSpecWarning keeps SpecWarning while the spec has warnings, so that they show before the first run.
func (p planner) setSpecWarning() {
	if len(p.warnings) == 0 {
		meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionSpecWarning)
		return
	}
	meta.SetStatusCondition(&p.status.Conditions, metav1.Condition{
		Type:               rayv1.ConditionSpecWarning,
		Status:             metav1.ConditionTrue,
		Reason:             reasons.QuestionableSpec,
		Message:            clip.Text(p.warnings.String(), maxMessage),
		ObservedGeneration: p.cron.Generation,
		LastTransitionTime: metav1.NewTime(p.now),
	})
}
