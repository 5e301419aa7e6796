package raycluster

import (
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// groupsNeedingAPIServer are those whose network policy must name the API servers' addresses.
func (s *snapshot) groupsNeedingAPIServer() []rayspec.Group {
	return slices.DeleteFunc(rayspec.Groups(&s.cluster.Spec), func(group rayspec.Group) bool {
		return s.faults.Under(group.Path) || !children.NeedsAPIServerRule(s.builder, group)
	})
}

// planBlockedTraffic notes the traffic that the cluster needs, and that its policies could not be made to allow.
func (p childPlanner) planBlockedTraffic() {
	spec := &p.cluster.Spec
	if spec.NetworkPolicy == nil {
		return
	}

	var blocked []string
	for _, group := range p.groupsNeedingAPIServer() {
		p.alarm.At(p.now.Add(recheckAPIServers))
		if len(p.apiServerAddresses) == 0 && !p.builder.MayReachAPIServer(group) {
			blocked = append(blocked, "Ray in group "+group.Name+" must reach the Kubernetes API server, whose addresses "+
				"the operator cannot read: add an egress rule for it to spec.networkPolicy")
		}
	}

	restrictsIngress, restrictsEgress := rayspec.Restricts(spec)
	headRules := rayspec.Head(spec).NetworkRules(spec)
	if restrictsIngress && rayspec.IngressEnabled(spec) && len(headRules.IngressRules) == 0 {
		blocked = append(blocked, "the ingress controller must reach the dashboard: allow it in spec.networkPolicy.head.ingressRules")
	}
	if restrictsEgress && rayspec.UsesRedis(p.cluster) && len(headRules.EgressRules) == 0 {
		blocked = append(blocked, "the head must reach Redis: allow it in spec.networkPolicy.head.egressRules")
	}

	if len(blocked) > 0 {
		p.known.blockedTraffic = cause.New(reasons.RuleMissing, strings.Join(blocked, "; "))
	}
}
