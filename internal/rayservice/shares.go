package rayservice

import (
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// full is all of the capacity or of the traffic, in percent.
const full = int32(100)

// share is a cluster's capacity and traffic, in percent. Both are nil unless the strategy is incremental.
type share struct {
	capacity *int32
	traffic  *int32
}

func shareOf(capacity, traffic int32) share { return share{capacity: &capacity, traffic: &traffic} }

// agreesWith reports whether a status has this share, or names no cluster that could have it.
func (s share) agreesWith(status *rayv1.ServeClusterStatus) bool {
	if status.RayClusterName == "" {
		return true
	}
	return ptr.Equal(status.TargetCapacity, s.capacity) && ptr.Equal(status.TrafficRoutedPercent, s.traffic)
}

func (s share) writeTo(status *rayv1.ServeClusterStatus) {
	if status.RayClusterName != "" {
		status.TargetCapacity = s.capacity
		status.TrafficRoutedPercent = s.traffic
	}
}

// settledShares are what the two clusters have between an upgrade's steps: none is missing, and the traffic adds up.
func (p *planner) settledShares() (active, pending share) {
	moved := ptr.Deref(p.pendingStatus().TrafficRoutedPercent, 0)
	moved = min(max(moved, 0), full)

	switch {
	case !p.incremental():
		return share{}, share{}
	case p.activeStatus().RayClusterName == "":
		return share{}, shareOf(full, moved)
	case p.memberIn(p.pendingStatus()) == nil:
		return shareOf(full, full), shareOf(0, 0)
	default:
		activeCapacity := ptr.Deref(p.activeStatus().TargetCapacity, full)
		pendingCapacity := ptr.Deref(p.pendingStatus().TargetCapacity, 0)
		return shareOf(activeCapacity, full-moved), shareOf(pendingCapacity, moved)
	}
}

func (p *planner) sharesSettled() bool {
	active, pending := p.settledShares()
	return active.agreesWith(p.activeStatus()) && pending.agreesWith(p.pendingStatus())
}

func (p *planner) settleShares() {
	active, pending := p.settledShares()
	active.writeTo(p.activeStatus())
	pending.writeTo(p.pendingStatus())
}
