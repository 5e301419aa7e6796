package rayservice

import (
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/health"
)

// noteOverride reports a child that admission keeps from being as wanted, or with nil that there is none.
func (p *plan) noteOverride(s *snapshot, why *cause.Cause) {
	health.Flag(&p.status.Conditions, rayv1.ConditionOverridden, why, s.service.Generation, s.now)
	if why != nil && !meta.IsStatusConditionTrue(s.service.Status.Conditions, rayv1.ConditionOverridden) {
		p.warn(why.Reason, why.Message)
	}
}
