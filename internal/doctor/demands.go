package doctor

import (
	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
)

// KindDemand is the kind of a Node that stands for work which Ray has not placed.
const KindDemand = "Demand"

// addDemands draws each demand under its owner, and makes a finding of those that are more than an ordinary wait.
// They come from status, so they need no right to reach Ray.
func (v *visit) addDemands(owner *Node, demands []rayv1.DemandStatus) {
	for _, d := range demands {
		node := &Node{Kind: KindDemand, Name: plain(d.Wants), State: plain(d.Message), Health: Waiting}
		owner.Children = append(owner.Children, node)
		if !demand.NeedsAttention(d.Reason) {
			continue
		}

		node.State = d.Reason
		if isBroken(d.Reason) {
			node.Health = Broken
		}
		v.record(Finding{Cause: d.Reason, Where: owner.Kind + " " + owner.Name, Problem: d.Message, Cure: d.Cure})
	}
}
