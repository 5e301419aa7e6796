package rayservice

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// initializingTimeout is how long the first start may take. Zero means for ever.
func (s *snapshot) initializingTimeout() time.Duration {
	timeout, valid := rayspec.InitializingTimeout(s.service)
	if !valid {
		return 0
	}
	return timeout
}

// initializingDeadline is when the service must have its first endpoint. It is zero if no such deadline runs.
func (s *snapshot) initializingDeadline() time.Time {
	timeout := s.initializingTimeout()
	ready := s.storedCondition(rayv1.ConditionReady)
	if timeout == 0 || ready.Reason != reasons.Initializing || s.readyEndpoints() > 0 || s.queued() {
		return time.Time{}
	}
	return ready.LastTransitionTime.Add(timeout)
}

// timedOut reports whether the first start has taken too long. That is final, until the service is suspended.
func (s *snapshot) timedOut() bool {
	if s.storedCondition(rayv1.ConditionReady).Reason == reasons.InitializingTimeout {
		return true
	}
	deadline := s.initializingDeadline()
	return !deadline.IsZero() && !s.now.Before(deadline)
}

// planTimeout stops a service that has timed out. Once that is stored, its clusters are retired.
func (p *planner) planTimeout() {
	ready := p.storedCondition(rayv1.ConditionReady)
	why := cause.New(ready.Reason, ready.Message)
	if ready.Reason != reasons.InitializingTimeout {
		const format = "The service was not ready within %s: create it again, or suspend and resume it. %s"
		why = cause.Newf(reasons.InitializingTimeout, format, p.initializingTimeout(), ready.Message)
		p.warn(reasons.RayServiceInitializingTimeout, why.Message)
	}

	p.describeStopped(why)
	p.setCondition(rayv1.ConditionUpgradeInProgress, metav1.ConditionUnknown, cause.New(reasons.NoActiveCluster, ""))
}
