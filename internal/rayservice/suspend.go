package rayservice

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	reasonSuspendInProgress = "SuspendInProgress"
	reasonSuspendComplete   = "SuspendComplete"
	reasonTimedOut          = "InitializingTimeout"
)

// planSuspension reports whether a suspension governs the service. Clusters go only once the condition is
// stored, since that is what makes the suspension complete after a crash or a change of mind.
func (p *planner) planSuspension() bool {
	begun, complete := p.holds(rayv1.ConditionServiceSuspending), p.holds(rayv1.ConditionServiceSuspended)
	if !begun && !p.service.Spec.Suspend && (!complete || p.service.DecodeError == "") {
		if complete {
			p.set(rayv1.ConditionServiceSuspended, metav1.ConditionFalse, cause{reason: "RayServiceResumed"})
			meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionRollbackInProgress)
		}
		return false
	}
	why := cause{reasonSuspendInProgress, "waiting for the clusters to be deleted"}
	switch {
	case !begun && !complete:
		p.set(rayv1.ConditionServiceSuspending, metav1.ConditionTrue, cause{reason: "SuspendRequested"})
	case len(p.clusters) > 0 || p.route != nil:
		p.set(rayv1.ConditionServiceSuspending, metav1.ConditionTrue, why)
		for _, cluster := range p.clusters {
			p.discard(cluster)
		}
		if p.route != nil {
			p.discard(p.route)
		}
	default:
		why = cause{reasonSuspendComplete, "spec.suspend is true"}
		p.set(rayv1.ConditionServiceSuspending, metav1.ConditionFalse, why)
		p.set(rayv1.ConditionServiceSuspended, metav1.ConditionTrue, why)
	}
	p.stop(why)
	p.set(rayv1.ConditionUpgradeInProgress, metav1.ConditionFalse, why)
	p.set(rayv1.ConditionRollbackInProgress, metav1.ConditionFalse, why)
	return true
}

// stop describes a service that is to have no cluster.
func (p *planner) stop(why cause) {
	status := p.status
	status.ActiveServiceStatus, status.PendingServiceStatus, status.Upgrade, status.NumServeEndpoints = rayv1.ServeClusterStatus{}, rayv1.ServeClusterStatus{}, nil, 0
	p.set(rayv1.ConditionReady, metav1.ConditionFalse, why)
	p.flag(rayv1.ConditionUpgradeFailed, nil)
	p.flag(rayv1.ConditionDegraded, p.refusal)
	status.Reason, status.Message = why.reason, why.message
}

// timedOut reports whether the first start has taken too long, which is final.
func (p *planner) timedOut() bool {
	ready := p.stored(rayv1.ConditionReady)
	why := cause{ready.Reason, ready.Message}
	if ready.Reason != reasonTimedOut {
		timeout, valid := rayspec.InitializingTimeout(p.service)
		if !valid || timeout == 0 || ready.Reason != reasonInitializing || p.readyEndpoints() > 0 || !p.passed(ready.LastTransitionTime.Add(timeout)) {
			return false
		}
		why = cause{reasonTimedOut, fmt.Sprintf("The service was not ready within %s: create it again, or suspend and resume it. %s", timeout, ready.Message)}
		p.warn(cause{"RayServiceInitializingTimeout", why.message})
	}
	p.stop(why)
	p.set(rayv1.ConditionUpgradeInProgress, metav1.ConditionUnknown, cause{reason: "NoActiveCluster"})
	return true
}
