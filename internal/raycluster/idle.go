package raycluster

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/idle"
)

// idlePolicy is nil unless one is in force.
func (s *snapshot) idlePolicy() *rayv1.IdlePolicy {
	if s.suspension() != active || !s.valid() {
		return nil
	}
	return s.cluster.Spec.IdlePolicy
}

func (s *snapshot) judgeIdleness() idle.Decision {
	return idle.Decide(idle.Facts{
		Now:       s.now,
		Policy:    s.idlePolicy(),
		Suspended: s.suspension() != active,
		Status:    &s.cluster.Status,
		Activity:  s.activity,
	})
}
