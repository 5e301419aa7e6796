package rayservice

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/reasons"
)

// describeMembers copies what each cluster and its Serve say of themselves.
func (p *planner) describeMembers() {
	for _, status := range []*rayv1.ServeClusterStatus{p.activeStatus(), p.pendingStatus()} {
		m := p.memberIn(status)
		if m == nil {
			continue
		}
		status.RayClusterStatus = *m.Status.DeepCopy()

		// An operator that has just started keeps the stored applications until Serve answers.
		if !m.awaitsFirstAnswer() {
			status.ApplicationStatuses = p.applicationStatuses(m)
		}
	}
}

func (s *snapshot) applicationStatuses(m *member) map[string]rayv1.ApplicationStatus {
	credentials := s.credentials()
	applications := map[string]rayv1.ApplicationStatus{}
	for appName, app := range m.report.Applications {
		deployments := map[string]rayv1.ServeDeploymentStatus{}
		for name, deployment := range app.Deployments {
			deployments[name] = rayv1.ServeDeploymentStatus{
				Status:  deployment.Status,
				Message: sanitize(deployment.Message, credentials),
			}
		}
		applications[appName] = rayv1.ApplicationStatus{
			Status:                  app.Status,
			Message:                 sanitize(app.Message, credentials),
			ServeDeploymentStatuses: deployments,
		}
	}
	return applications
}

// readyEndpoints counts the pods that clients can reach. If the strategy is unknown, it counts for every strategy.
func (s *snapshot) readyEndpoints() int32 {
	var count int32
	if !s.incremental() {
		count = s.endpoints[s.service.Name]
	}
	if s.incremental() || s.undecodable() {
		for _, m := range s.members() {
			count += s.endpoints[m.Name]
		}
	}
	return count
}

// summarize sets status.reason and status.message to the cause that matters most.
func (p *planner) summarize() {
	why := cmp.Or(
		p.whyInvalid(),
		p.summarizeFailover(),
		causeIfTrue(p.status, rayv1.ConditionUpgradeFailed),
		causeIfTrue(p.status, rayv1.ConditionDegraded),
		p.whyChangingCluster(),
		p.whyNoEndpoints(),
		p.whyCordonsUnseen(),
		cause.New(reasons.Serving, ""),
	)
	p.status.Reason = why.Reason
	p.status.Message = p.sanitize(why.Message)
}

// whyChangingCluster is nil unless a new cluster is being prepared, or is about to be.
func (p *planner) whyChangingCluster() *cause.Cause {
	if p.pendingStatus().RayClusterName != "" {
		return p.whyPending()
	}

	keepsActive := p.active != nil && p.active == p.memberIn(p.activeStatus())
	if !keepsActive {
		return nil
	}
	if why := p.whyNewCluster(); why != "" {
		return cmp.Or(p.waiting, cause.Newf(reasons.Starting, "an upgrade is about to begin because of %s", why))
	}
	return nil
}

// whyPending says why the pending cluster is not the active one yet. It is never nil.
func (p *planner) whyPending() *cause.Cause {
	preparing := cause.Newf(reasons.Starting, "RayCluster %s is being prepared", p.pendingStatus().RayClusterName)
	return cmp.Or(p.refusal, p.whyInvalid(), p.waiting, preparing)
}

// whyNoEndpoints is nil if clients can reach a pod.
func (p *planner) whyNoEndpoints() *cause.Cause {
	if p.status.NumServeEndpoints > 0 {
		return nil
	}
	active := p.memberIn(p.activeStatus())
	if active == nil {
		return p.whyPending()
	}
	return cmp.Or(p.refusal, p.whyNotServing(active), cause.New(reasons.Starting, "the serve Service has no endpoint yet"))
}

// finishStatus fills in the fields that every plan has.
func (p *planner) finishStatus() {
	p.setDemands()
	p.status.ServiceStatus = ""
	if meta.IsStatusConditionTrue(p.status.Conditions, rayv1.ConditionReady) {
		p.status.ServiceStatus = reasons.Running
	}

	// An edit that could not be passed on to an adopted cluster must still count as an edit.
	if p.refusal == nil {
		p.status.ObservedGeneration = p.service.Generation
	}
	p.fitStatus()
}

// warnOfNewReason warns once of each status.reason that needs attention.
func (p *planner) warnOfNewReason() {
	why := cause.New(p.status.Reason, p.status.Message)
	if why.Reason == p.service.Status.Reason || !needsAttention(why) {
		return
	}

	if demand.IsReason(why.Reason) {
		return // setDemands has warned
	}

	switch why.Reason {
	case reasons.Serving, reasons.SuspendInProgress, reasons.SuspendComplete:
		return // the user asked for these
	case reasons.InitializingTimeout:
		return // planTimeout has warned
	case reasons.ServeConfigRejected, reasons.ServeUnavailable:
		p.warn(reasons.FailedToUpdateServeApplications, why.Message)
	default:
		p.warn(why.Reason, why.Message)
	}
}
