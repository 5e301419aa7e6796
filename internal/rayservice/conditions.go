package rayservice

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setConditions describes a service that is neither suspended nor timed out, as it is after the plan's step.
func (p *planner) setConditions() {
	p.status.NumServeEndpoints = p.readyEndpoints()
	p.setTrueOrRemove(rayv1.ConditionSpecInvalid, p.whyInvalid())
	p.setTrueOrRemove(rayv1.ConditionDegraded, p.whyDegraded())
	p.setDrifted()
	p.setReady()
	p.setUpgradeInProgress()
	p.setTrueOrRemove(rayv1.ConditionFailoverInProgress, p.describeFailover())
	p.setFailoverIncomplete()
	p.summarize()
}

func (p *planner) setCondition(kind string, status metav1.ConditionStatus, why *cause.Cause) {
	meta.SetStatusCondition(&p.status.Conditions, metav1.Condition{
		Type:               kind,
		Status:             status,
		Reason:             why.Reason,
		Message:            p.sanitize(why.Message),
		ObservedGeneration: p.service.Generation,
		LastTransitionTime: p.timestamp(),
	})
}

func (p *planner) removeCondition(kind string) {
	meta.RemoveStatusCondition(&p.status.Conditions, kind)
}

// setTrueOrRemove keeps a condition that is true while it has a cause, and absent otherwise.
func (p *planner) setTrueOrRemove(kind string, why *cause.Cause) {
	if why == nil {
		p.removeCondition(kind)
		return
	}
	p.setCondition(kind, metav1.ConditionTrue, why)
}

// causeIfTrue is the cause in a condition that is true, or nil.
func causeIfTrue(status *rayv1.RayServiceStatus, kind string) *cause.Cause {
	condition := meta.FindStatusCondition(status.Conditions, kind)
	if condition == nil || condition.Status != metav1.ConditionTrue {
		return nil
	}
	return cause.New(condition.Reason, condition.Message)
}

func (s *snapshot) whyInvalid() *cause.Cause {
	switch {
	case s.valid():
		return nil
	case strings.HasPrefix(s.faults[0].Field, "metadata"):
		return cause.New(reasons.InvalidRayServiceMetadata, s.faults.String())
	default:
		return cause.New(reasons.InvalidRayServiceSpec, s.faults.String())
	}
}

// whyDegraded says what is wrong with the active cluster, or with the way to it.
func (p *planner) whyDegraded() *cause.Cause {
	if p.refusal != nil {
		return p.refusal
	}
	active := p.memberIn(p.activeStatus())
	if active == nil {
		return p.whyGatewayBroken()
	}

	why := active.whyServeNotReady()
	switch {
	case why != nil && why.Reason == reasons.WaitingForRay:
		// Until Ray answers an order, the condition stays as it was.
		return causeIfTrue(&p.service.Status, rayv1.ConditionDegraded)
	case needsAttention(why):
		return why
	case !active.headReady():
		// What is an ordinary wait for a new cluster is an outage for the active one.
		return cause.New(reasons.HeadNotReady, why.Message)
	default:
		return cmp.Or(p.whyGatewayBroken(), p.whyNotAsSpecified(active))
	}
}

// whyGatewayBroken is nil if the service needs no Gateway, or only has to wait for it.
func (s *snapshot) whyGatewayBroken() *cause.Cause {
	if !s.valid() || !s.incremental() {
		return nil
	}
	if why := s.whyGatewayNotReady(); needsAttention(why) {
		return why
	}
	return nil
}

// whyNotAsSpecified names a part of the spec that is meant for a cluster, and that the cluster will not take on.
func (s *snapshot) whyNotAsSpecified(m *member) *cause.Cause {
	if !m.followsSpec {
		return nil
	}

	location := m.report.ProxyLocation
	switch {
	case m.outdated():
		const format = "it lacks %s, and upgradeStrategy is None: delete the cluster, or choose another strategy"
		return m.because(reasons.ClusterOutdated, format, describeChanges(m.changes))
	case s.serveConfig == "":
		return m.because(reasons.NoServeConfig, "spec.serveConfigV2 is empty, so Serve is left as it is")
	case location != "" && location != rayspec.ProxyLocation(s.serveConfig):
		return m.because(reasons.ProxyLocationUnchanged, "Serve keeps proxy_location %s until there is a new cluster", location)
	default:
		return nil
	}
}

func (p *planner) setDrifted() {
	findings := apply.DescribeDrift(p.services...)
	if len(findings) == 0 {
		p.removeCondition(rayv1.ConditionDrifted)
		return
	}

	drift := cause.New(reasons.AdoptedAsFound, strings.Join(findings, "; "))
	p.setCondition(rayv1.ConditionDrifted, metav1.ConditionTrue, drift)
	if !p.storedTrue(rayv1.ConditionDrifted) {
		p.warn(drift.Reason, drift.Message)
	}
}

// initializing reports whether the service has had no endpoint since it was created or resumed.
func (s *snapshot) initializing() bool {
	if s.readyEndpoints() > 0 {
		return false
	}
	switch s.storedCondition(rayv1.ConditionReady).Reason {
	case "", reasons.Initializing, reasons.SuspendInProgress, reasons.SuspendComplete:
		return true
	case reasons.ValidationFailed:
		return s.active == nil
	default:
		return false
	}
}

// setReady goes by the endpoints alone, so a service that still serves stays Ready through a bad edit.
func (p *planner) setReady() {
	const ready = rayv1.ConditionReady

	why := p.whyNoEndpoints()
	switch {
	case why == nil:
		p.setCondition(ready, metav1.ConditionTrue, cause.New(reasons.NonZeroServeEndpoints, ""))
	case !p.valid():
		p.setCondition(ready, metav1.ConditionFalse, cause.New(reasons.ValidationFailed, p.faults.String()))
	case p.initializing():
		if p.storedCondition(ready).Reason != reasons.Initializing || p.leavesQueue() {
			p.removeCondition(ready) // the initializing timeout counts from the condition's transition
		}
		p.setCondition(ready, metav1.ConditionFalse, cause.New(reasons.Initializing, why.Message))
	default:
		p.setCondition(ready, metav1.ConditionFalse, cause.New(reasons.ZeroServeEndpoints, why.Message))
	}
}

func (p *planner) setUpgradeInProgress() {
	const upgrading = rayv1.ConditionUpgradeInProgress

	hasActive := p.activeStatus().RayClusterName != ""
	hasPending := p.pendingStatus().RayClusterName != ""
	switch {
	case hasActive && hasPending:
		why := cause.New(reasons.BothActivePendingClustersExist, p.whyPending().Message)
		p.setCondition(upgrading, metav1.ConditionTrue, why)
	case hasActive:
		p.setCondition(upgrading, metav1.ConditionFalse, cause.New(reasons.NoPendingCluster, ""))
	case p.initializing():
		p.setCondition(upgrading, metav1.ConditionFalse, cause.New(reasons.Initializing, ""))
	default:
		p.setCondition(upgrading, metav1.ConditionUnknown, cause.New(reasons.NoActiveCluster, ""))
	}
}
