package rayservice

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/reasons"
)

// setDemands shows what Ray has not placed. It only describes: no step of the service depends on it.
func (p *planner) setDemands() {
	demands := demand.OfService(p.status)
	why := demand.Summarize(demands)
	p.setTrueOrRemove(rayv1.ConditionDemandsUnmet, why)

	if why != nil && explainsMore(why.Reason, p.status.Reason) {
		p.status.Reason = why.Reason
		p.status.Message = p.sanitize(why.Message)
	}

	begun := demand.Begun(demand.OfService(&p.service.Status), demands)
	if begun != nil {
		warning := demand.NeedsAttention(begun.Reason)
		p.events = append(p.events, event{reason: begun.Reason, message: p.sanitize(begun.Message), warning: warning})
	}
}

// explainsMore reports whether a demand's reason should replace the service's. Clients wait for Serving, and an alert
// fires without it, so only a demand that is broken replaces that.
func explainsMore(ofDemand, ofService string) bool {
	if ofService == reasons.Serving {
		return reasons.ClassOf(ofDemand) == reasons.ClassBroken
	}
	return ofService == reasons.Deploying && demand.NeedsAttention(ofDemand)
}
