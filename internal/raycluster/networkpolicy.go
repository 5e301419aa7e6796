package raycluster

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/heliostat/heliostat/internal/rayspec"
)

const kindNetworkPolicy = "NetworkPolicy"

// syncNetworkPolicies applies a policy for each group, and notes the needed traffic that it could not allow.
func (p *pass) syncNetworkPolicies(ctx context.Context) {
	spec := &p.cluster.Spec
	if spec.NetworkPolicy == nil {
		return
	}
	ingress, egress := rayspec.Restricts(spec)
	var blocked []string
	for _, group := range rayspec.Groups(spec) {
		if p.verdict.Faults.Under(group.Path) {
			continue // such a group gets no new pods either
		}
		var apiServers []netip.AddrPort
		if egress && p.build.NeedsAPIServer(group) {
			apiServers = p.apiServers.Addresses(ctx)
			p.alarm.At(p.now.Add(RecheckAPIServers))
			if len(apiServers) == 0 && !p.build.MayReachAPIServer(group) {
				blocked = append(blocked, fmt.Sprintf(
					"Ray in group %s must reach the Kubernetes API server, whose addresses the operator cannot read: add an egress rule for it to spec.networkPolicy", group.Name))
			}
		}
		p.applyChild(ctx, child{Object: p.build.NetworkPolicy(group, apiServers), essential: true})
	}
	if ingress && rayspec.IngressEnabled(spec) && len(rayspec.Head(spec).NetworkRules(spec).IngressRules) == 0 {
		blocked = append(blocked, "the ingress controller must reach the dashboard: allow it in spec.networkPolicy.head.ingressRules")
	}
	if egress && rayspec.UsesRedis(p.cluster) && len(rayspec.Head(spec).NetworkRules(spec).EgressRules) == 0 {
		blocked = append(blocked, "the head must reach Redis: allow it in spec.networkPolicy.head.egressRules")
	}
	if len(blocked) > 0 {
		p.blockedTraffic = &cause{reason: "RuleMissing", message: strings.Join(blocked, "; ")}
	}
}
