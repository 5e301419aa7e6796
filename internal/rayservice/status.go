package rayservice

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	reasonInitializing = "Initializing"
	reasonInvalid      = "ValidationFailed"
	maxMessage         = 3000
)

// secretVariable finds in a Serve config the values that look like credentials.
var secretVariable = regexp.MustCompile(`(?i)"[^"]*(?:token|secret|key|password|credential)[^"]*":("(?:[^"\\]|\\.){8,}")`)

// tidy makes Ray's words fit for status. It keeps the end of a traceback, which names the error.
func (s *snapshot) tidy(text string) string {
	if text == "" {
		return ""
	}
	configs := s.serveConfig
	for _, m := range s.members() {
		configs += m.fallback
	}
	for _, match := range secretVariable.FindAllStringSubmatch(configs, -1) {
		if secret := ""; json.Unmarshal([]byte(match[1]), &secret) == nil {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	if text = strings.TrimSpace(text); len(text) <= maxMessage {
		return text
	}
	return clip.Text(text, maxMessage/3) + strings.ToValidUTF8(text[len(text)-maxMessage/3*2:], "")
}

// describeMembers copies what each cluster and its Serve say of themselves.
func (p *planner) describeMembers() {
	for _, status := range []*rayv1.ServeClusterStatus{&p.status.ActiveServiceStatus, &p.status.PendingServiceStatus} {
		m := p.named(status)
		if m == nil {
			continue
		}
		if status.RayClusterStatus = m.Status; m.readyHead() && m.report.For == "" {
			continue // the operator has just started
		}
		status.ApplicationStatuses = map[string]rayv1.ApplicationStatus{}
		for name, app := range m.report.Applications {
			deployments := map[string]rayv1.ServeDeploymentStatus{}
			for name, deployment := range app.Deployments {
				deployments[name] = rayv1.ServeDeploymentStatus{Status: deployment.Status, Message: p.tidy(deployment.Message)}
			}
			status.ApplicationStatuses[name] = rayv1.ApplicationStatus{Status: app.Status, Message: p.tidy(app.Message), ServeDeploymentStatuses: deployments}
		}
	}
}

func (p *planner) set(kind string, status metav1.ConditionStatus, why cause) {
	meta.SetStatusCondition(&p.status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: why.reason, Message: p.tidy(why.message), ObservedGeneration: p.service.Generation, LastTransitionTime: p.timestamp(),
	})
}

// flag keeps a condition that is either true or absent.
func (p *planner) flag(kind string, why *cause) {
	if why == nil {
		meta.RemoveStatusCondition(&p.status.Conditions, kind)
	} else {
		p.set(kind, metav1.ConditionTrue, *why)
	}
}

// flagged is the cause in such a condition, or nil.
func flagged(status *rayv1.RayServiceStatus, kind string) *cause {
	if condition := meta.FindStatusCondition(status.Conditions, kind); condition != nil && condition.Status == metav1.ConditionTrue {
		return &cause{condition.Reason, condition.Message}
	}
	return nil
}

func (s *snapshot) readyEndpoints() (count int32) {
	if !s.incremental() {
		count = s.endpoints[s.service.Name]
	}
	if s.incremental() || s.service.DecodeError != "" {
		for _, m := range s.members() {
			count += s.endpoints[m.Name]
		}
	}
	return count
}

func (s *snapshot) invalidity() *cause {
	switch {
	case s.valid():
		return nil
	case strings.HasPrefix(s.faults[0].Field, "metadata"):
		return &cause{"InvalidRayServiceMetadata", s.faults.String()}
	}
	return &cause{"InvalidRayServiceSpec", s.faults.String()}
}

// degradation is what is amiss with the cluster that serves, or with the way to it.
func (p *planner) degradation() *cause {
	if p.refusal != nil {
		return p.refusal
	}
	var gateway *cause
	if p.valid() && p.incremental() {
		if gateway = p.gatewayNotReady(); !gateway.fault() {
			gateway = nil
		}
	}
	m := p.named(&p.status.ActiveServiceStatus)
	if m == nil {
		return gateway
	}
	switch why := m.notServeReady(); {
	case why != nil && why.reason == reasonAsking:
		return flagged(&p.service.Status, rayv1.ConditionDegraded)
	case why.fault():
		return why
	case !m.readyHead():
		return &cause{"HeadNotReady", why.message}
	case gateway != nil:
		return gateway
	case m.target && len(m.changes) > 0:
		return m.because("ClusterOutdated", "it lacks %s, and upgradeStrategy is None: delete the cluster, or choose another strategy", describeChanges(m.changes))
	case m.target && p.serveConfig == "":
		return m.because("NoServeConfig", "spec.serveConfigV2 is empty, so Serve is left as it is")
	case m.target && m.report.ProxyLocation != "" && m.report.ProxyLocation != rayspec.ProxyLocation(p.serveConfig):
		return m.because("ProxyLocationUnchanged", "Serve keeps proxy_location %s until there is a new cluster", m.report.ProxyLocation)
	}
	return nil
}

func (p *planner) setConditions() {
	status := p.status
	status.NumServeEndpoints = p.readyEndpoints()
	active, hasPending := p.named(&status.ActiveServiceStatus), status.PendingServiceStatus.RayClusterName != ""
	p.flag(rayv1.ConditionSpecInvalid, p.invalidity())
	p.flag(rayv1.ConditionDegraded, p.degradation())
	p.setDrift()

	waiting := cmp.Or(p.refusal, p.invalidity(), p.waiting, &cause{reasonStarting, "RayCluster " + status.PendingServiceStatus.RayClusterName + " is being prepared"})
	shortfall := waiting
	if active != nil {
		shortfall = cmp.Or(p.refusal, p.notFit(active), &cause{reasonStarting, "waiting for the serve Service's endpoints"})
	}
	initializing := p.setReady(*shortfall)

	switch hasActive := status.ActiveServiceStatus.RayClusterName != ""; {
	case hasActive && hasPending:
		p.set(rayv1.ConditionUpgradeInProgress, metav1.ConditionTrue, cause{"BothActivePendingClustersExist", waiting.message})
	case hasActive:
		p.set(rayv1.ConditionUpgradeInProgress, metav1.ConditionFalse, cause{reason: "NoPendingCluster"})
	case initializing:
		p.set(rayv1.ConditionUpgradeInProgress, metav1.ConditionFalse, cause{reason: reasonInitializing})
	default:
		p.set(rayv1.ConditionUpgradeInProgress, metav1.ConditionUnknown, cause{reason: "NoActiveCluster"})
	}

	if !hasPending {
		waiting = nil
		if active != nil && active == p.active && p.needsCluster() != "" {
			waiting = &cause{reasonStarting, "an upgrade is about to begin because of " + p.needsCluster()}
		}
	}
	if status.NumServeEndpoints > 0 {
		shortfall = nil
	}
	why := cmp.Or(p.invalidity(), flagged(status, rayv1.ConditionUpgradeFailed), flagged(status, rayv1.ConditionDegraded), waiting, shortfall, &cause{reason: "Serving"})
	status.Reason, status.Message = why.reason, p.tidy(why.message)
}

func (p *planner) setDrift() {
	var drift *cause
	if findings := apply.DescribeDrift(p.services...); len(findings) > 0 {
		if drift = (&cause{"AdoptedAsFound", strings.Join(findings, "; ")}); !p.holds(rayv1.ConditionDrifted) {
			p.warn(*drift)
		}
	}
	p.flag(rayv1.ConditionDrifted, drift)
}

// setReady goes by the endpoints alone, so a service that still serves stays Ready through a bad edit.
func (p *planner) setReady(shortfall cause) (initializing bool) {
	was := p.stored(rayv1.ConditionReady)
	initializing = slices.Contains([]string{"", reasonInitializing, reasonSuspendComplete, reasonSuspendInProgress}, was.Reason) ||
		was.Reason == reasonInvalid && p.active == nil
	switch {
	case p.status.NumServeEndpoints > 0:
		p.set(rayv1.ConditionReady, metav1.ConditionTrue, cause{reason: "NonZeroServeEndpoints"})
		return false
	case !p.valid():
		p.set(rayv1.ConditionReady, metav1.ConditionFalse, cause{reasonInvalid, p.faults.String()})
	case initializing:
		if was.Reason != reasonInitializing {
			meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionReady) // the timeout counts from its transition
		}
		p.set(rayv1.ConditionReady, metav1.ConditionFalse, cause{reasonInitializing, shortfall.message})
	default:
		p.set(rayv1.ConditionReady, metav1.ConditionFalse, cause{"ZeroServeEndpoints", shortfall.message})
	}
	return initializing
}

// finish fills in what follows from the conditions, and warns of each fault as it appears.
func (p *planner) finish() *plan {
	status := p.status
	if status.ServiceStatus = ""; meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionReady) {
		status.ServiceStatus = "Running"
	}
	// An edit that could not be passed on to an adopted cluster must still count as an edit.
	if p.refusal == nil {
		status.ObservedGeneration = p.service.Generation
	}
	if why := (cause{status.Reason, status.Message}); why.fault() && why.reason != p.service.Status.Reason &&
		!slices.Contains([]string{"Serving", reasonSuspendInProgress, reasonSuspendComplete, reasonTimedOut}, why.reason) {
		if why.reason == "ServeConfigRejected" || why.reason == "ServeUnavailable" {
			why.reason = "FailedToUpdateServeApplications"
		}
		p.warn(why)
	}
	return p.plan
}
