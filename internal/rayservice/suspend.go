package rayservice

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/reasons"
)

// suspended reports whether the service is suspended, or on its way there. A suspension that has begun is completed.
func (s *snapshot) suspended() bool {
	begun := s.storedTrue(rayv1.ConditionServiceSuspending)
	// A spec that cannot be read does not ask to resume.
	staysSuspended := s.storedTrue(rayv1.ConditionServiceSuspended) && s.undecodable()
	return s.service.Spec.Suspend || begun || staysSuspended || s.admissionEnded()
}

// planSuspension deletes the clusters and the route only once the condition Suspending is stored, since that is
// what completes the suspension after a crash or a change of mind.
func (p *planner) planSuspension() {
	stored := p.storedTrue(rayv1.ConditionServiceSuspending) || p.storedTrue(rayv1.ConditionServiceSuspended)
	why := cause.New(reasons.SuspendInProgress, "the clusters are being deleted")
	if !p.service.Spec.Suspend && p.admissionEnded() {
		p.announce(reasons.SuspendRequested, "Kueue has taken back the service's quota, so its clusters are deleted")
	}

	switch {
	case !stored:
		p.setCondition(rayv1.ConditionServiceSuspending, metav1.ConditionTrue, cause.New(reasons.SuspendRequested, ""))
	case len(p.clusters) > 0 || p.route != nil:
		p.setCondition(rayv1.ConditionServiceSuspending, metav1.ConditionTrue, why)
		p.deleteClustersAndRoute()
	default:
		why = cause.New(reasons.SuspendComplete, "spec.suspend is true")
		if !p.service.Spec.Suspend {
			why.Message = "the clusters are deleted"
		}
		p.setCondition(rayv1.ConditionServiceSuspending, metav1.ConditionFalse, why)
		p.setCondition(rayv1.ConditionServiceSuspended, metav1.ConditionTrue, why)
	}

	p.describeStopped(why)
	p.setCondition(rayv1.ConditionUpgradeInProgress, metav1.ConditionFalse, why)
	p.setCondition(rayv1.ConditionRollbackInProgress, metav1.ConditionFalse, why)
}

func (p *planner) deleteClustersAndRoute() {
	for _, cluster := range p.clusters {
		p.deleteChild(cluster)
	}
	if p.route != nil {
		p.deleteChild(p.route)
	}
}

func (p *planner) resumeIfSuspended() {
	if p.storedTrue(rayv1.ConditionServiceSuspended) {
		p.setCondition(rayv1.ConditionServiceSuspended, metav1.ConditionFalse, cause.New(reasons.RayServiceResumed, ""))
		p.removeCondition(rayv1.ConditionRollbackInProgress)
	}
}

// describeStopped describes a service that is to have no cluster.
func (p *planner) describeStopped(why *cause.Cause) {
	p.status.ActiveServiceStatus = rayv1.ServeClusterStatus{}
	p.status.PendingServiceStatus = rayv1.ServeClusterStatus{}
	p.status.Upgrade = nil
	p.status.NumServeEndpoints = 0
	p.status.Reason = why.Reason
	p.status.Message = why.Message

	p.setCondition(rayv1.ConditionReady, metav1.ConditionFalse, why)
	p.removeCondition(rayv1.ConditionUpgradeFailed)
	p.removeCondition(rayv1.ConditionFailoverInProgress)
	p.removeCondition(rayv1.ConditionFailoverIncomplete)
	p.setTrueOrRemove(rayv1.ConditionDegraded, p.refusal)
}
