package rayservice

import (
	"fmt"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/statusfit"
)

// fitStatus makes the planned status fit in the object, and says what it leaves out. It comes after every decision.
func (p *planner) fitStatus() {
	p.setTrueOrRemove(rayv1.ConditionStatusTruncated, p.whyTruncated())
	if statusfit.Fits(p.status, &p.service.Spec) {
		return
	}

	if len(p.activeStatus().ApplicationStatuses)+len(p.pendingStatus().ApplicationStatuses) > 0 {
		p.activeStatus().ApplicationStatuses = nil
		p.pendingStatus().ApplicationStatuses = nil
		const message = "applicationStatuses is left out, because the object has no room for it: " + seeServe
		p.setTrueOrRemove(rayv1.ConditionStatusTruncated, cause.New(reasons.TooLargeForStatus, message))
	}
	statusfit.CutMessages(p.status, &p.service.Spec)
}

const seeServe = "`serve status` on the head shows everything"

// whyTruncated is nil if the status has all that Serve reports.
func (p *planner) whyTruncated() *cause.Cause {
	var sentences []string
	for _, status := range []*rayv1.ServeClusterStatus{p.activeStatus(), p.pendingStatus()} {
		m := p.memberIn(status)
		if m == nil {
			continue
		}
		if m.awaitsFirstAnswer() && m == p.active {
			return causeIfTrue(&p.service.Status, rayv1.ConditionStatusTruncated)
		}
		if m.report.Omitted != (ray.Omitted{}) {
			sentences = append(sentences, fmt.Sprintf("RayCluster %s: %s", m.Name, describeOmitted(m.report.Omitted)))
		}
	}

	if len(sentences) == 0 {
		return nil
	}
	return cause.New(reasons.TooLargeForStatus, strings.Join(sentences, ". ")+". "+seeServe)
}

func describeOmitted(omitted ray.Omitted) string {
	text := fmt.Sprintf("applicationStatuses leaves out %d applications, %d deployments and %d messages",
		omitted.Applications, omitted.Deployments, omitted.Messages)
	if omitted.Config {
		text += ", and the config that Serve runs is too large to record"
	}
	return text
}

// awaitsFirstAnswer is true of an operator that has just started.
func (m *member) awaitsFirstAnswer() bool { return m.headReady() && m.report.For == "" }
