package raycronjob

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/statusfit"
)

// maxActive bounds status.active, since runs that never end pile up without limit. The cache still has the others.
const maxActive = 1000

// fitStatus makes the planned status fit in the object, and says what it leaves out.
func (p planner) fitStatus() {
	active := len(p.status.Active)
	if active <= maxActive {
		meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionStatusTruncated)
	} else {
		p.status.Active = p.status.Active[:maxActive]
		meta.SetStatusCondition(&p.status.Conditions, metav1.Condition{
			Type:               rayv1.ConditionStatusTruncated,
			Status:             metav1.ConditionTrue,
			Reason:             reasons.TooLargeForStatus,
			Message:            fmt.Sprintf("active lists %d of the %d jobs that have not ended", maxActive, active),
			ObservedGeneration: p.cron.Generation,
			LastTransitionTime: metav1.NewTime(p.now),
		})
	}
	statusfit.CutMessages(p.status, &p.cron.Spec)
}
