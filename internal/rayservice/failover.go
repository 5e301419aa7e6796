package rayservice

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// A failover is an upgrade whose cause is the active cluster's head: its node is cordoned, or it is lost.
// Meanwhile the active cluster tries to heal itself, and stays if it is the first to serve.

// lackOfRoom are the reasons for which a cluster's pods wait for others to go.
var lackOfRoom = []string{reasons.Unschedulable, reasons.QuotaExceeded, reasons.SchedulingGated}

func (s *snapshot) failoverEnabled() bool { return s.service.Spec.Failover != nil }

// nodesToFollow names the nodes of the members' heads.
func (s *snapshot) nodesToFollow() []string {
	var names []string
	for _, m := range s.members() {
		if s.failoverEnabled() && m.head != nil {
			names = append(names, m.head.Spec.NodeName)
		}
	}
	return names
}

// whyFailOver is nil unless the active cluster must be replaced because of its head.
func (s *snapshot) whyFailOver() *cause.Cause {
	if !s.failoverEnabled() || s.active == nil || !s.active.mayHavePods() {
		return nil
	}
	if s.headLost() {
		return cause.Newf(reasons.HeadLost, "the loss of the head of RayCluster %s", s.active.Name)
	}
	if s.headCordoned() {
		return cause.Newf(reasons.NodeCordoned, "the cordon of node %s", s.active.head.Spec.NodeName)
	}
	return nil
}

func (s *snapshot) failingOver() bool { return s.whyFailOver() != nil }

func (s *snapshot) failingOverFor(reason string) bool {
	why := s.whyFailOver()
	return why != nil && why.Reason == reason
}

func (s *snapshot) storedFailoverReason() string {
	return s.storedCondition(rayv1.ConditionFailoverInProgress).Reason
}

// headCordoned goes by the stored status until the node has been read, so that a restart cancels no failover.
func (s *snapshot) headCordoned() bool {
	m := s.active
	if m.head == nil {
		return false
	}
	answerPending := !m.node.Known && !m.node.Forbidden
	if answerPending {
		return s.storedFailoverReason() == reasons.NodeCordoned && m.headReady()
	}
	return m.node.Cordoned
}

// headLost reports whether the active cluster has lost its head, and has not served since.
func (s *snapshot) headLost() bool {
	m := s.active
	notRecovered := s.storedFailoverReason() == reasons.HeadLost && s.whyNotServing(m) != nil
	if notRecovered || m.headOnLostNode() {
		return true
	}
	if rayspec.FaultTolerant(m.RayCluster) {
		return false // its next head carries on with the same workers
	}
	if m.head == nil || podstate.Ended(m.head) {
		return true
	}

	// The cluster can replace a head between two of the service's reconciles.
	formerIP := s.service.Status.ActiveServiceStatus.RayClusterStatus.Head.PodIP
	return formerIP != "" && formerIP != m.head.Status.PodIP && !m.headReady()
}

// headOnLostNode needs no right on nodes, since Kubernetes marks the pod too.
func (m *member) headOnLostNode() bool {
	if m.head == nil {
		// A fault-tolerant cluster says this while it waits for a head that is terminating on a lost node.
		return m.podsWaitFor(reasons.NodeLost)
	}
	_, marked := podstate.NodeLostAt(m.head)
	return marked || m.node.Lost()
}

func (m *member) podsWaitFor(reasons ...string) bool {
	why := m.whyPodsNotReady()
	return why != nil && slices.Contains(reasons, why.Reason)
}

// failoverNeedless reports whether the cause of a failover has passed before any request has moved.
func (s *snapshot) failoverNeedless() bool {
	return s.storedFailoverReason() != "" && s.whyNewCluster() == "" && !s.pendingHasTraffic()
}

func (s *snapshot) pendingHasTraffic() bool {
	return s.alreadySwitched() || ptr.Deref(s.service.Status.PendingServiceStatus.TrafficRoutedPercent, 0) > 0
}

// failedOver reports whether a failover has moved the requests, and only that has yet to be stored.
func (s *snapshot) failedOver() bool { return s.storedFailoverReason() != "" && s.alreadySwitched() }

func (p *planner) cancelFailover() {
	p.announce(reasons.UpgradeCancelled, "RayCluster %s can stay, so %s is not needed", p.active.Name, p.pending.Name)
	p.dropPending()
}

// pendingMisplaced reports whether the pending cluster would itself need a failover as soon as it took over.
func (s *snapshot) pendingMisplaced() bool {
	if !s.failoverEnabled() || s.pendingHasTraffic() {
		return false
	}
	return s.pending.node.Cordoned || s.pending.headOnLostNode()
}

// mayReplacePending waits for retired clusters to go, which bounds their number if every new head is misplaced.
func (s *snapshot) mayReplacePending() bool { return !slices.ContainsFunc(s.clusters, s.retired) }

func (p *planner) replacePending() {
	const format = "The head of RayCluster %s is on a node that is cordoned or lost, so another cluster takes its place"
	p.announce(reasons.UpgradeCancelled, format, p.pending.Name)
	p.dropPending()
}

// activeInTheWay reports whether a cluster that serves nothing, and cannot heal, has room that its successor needs.
// It is false if the successor differs in any way, since the active cluster may have the last version that works.
func (s *snapshot) activeInTheWay() bool {
	if !s.failingOverFor(reasons.HeadLost) || s.active.readyPods > 0 {
		return false
	}
	accepted := s.active.acceptedConfig()
	replaceable := !s.active.outdated() && accepted == s.serveConfig
	awaitsShutdown := rayspec.FaultTolerant(s.active.RayCluster) && s.active.podsWaitFor(reasons.NodeLost)
	stuck := awaitsShutdown || s.active.podsWaitFor(lackOfRoom...)
	return replaceable && stuck && s.pending.podsWaitFor(lackOfRoom...)
}

func (p *planner) makeRoom() {
	p.waiting = p.pending.whyPodsNotReady()
	p.deleteChild(p.active.RayCluster)
}

// takeOverAtOnce is the incremental strategy's answer to a lost head: steps would leave requests with that cluster.
func (p *planner) takeOverAtOnce(m move) {
	p.removeCondition(rayv1.ConditionRollbackInProgress)
	ofNoUse := m.to.traffic() == 0 || m.to.failing()

	switch {
	case m.to.outdated() && ofNoUse:
		p.dropPending()
	case p.complete(m):
		p.promote()
	case m.to.capacity() < full:
		p.setCapacity(m.to, full)
	case m.to.traffic() < full:
		p.waiting = p.whyNotServing(m.to.member)
		if p.waiting == nil {
			p.setTraffic(m, full)
		}
	default:
		p.waiting = p.whyNotRouted(m.to)
		p.alarm.Await(m.to.afterLastShift(routeSettling), p.now)
	}
}

// describeFailover says what a failover waits for, as the plan's step leaves it. It is nil if there is none.
func (p *planner) describeFailover() *cause.Cause {
	why := p.whyFailOver()
	if why == nil || p.active != p.memberIn(p.activeStatus()) {
		return nil
	}

	waiting := cmp.Or(p.whyInvalid(), p.whyChangingCluster())
	if why.Reason == reasons.HeadLost {
		const format = "RayCluster %s has lost its head, and a new cluster is to take over: %s"
		return cause.Newf(why.Reason, format, p.active.Name, waiting.Message)
	}
	const format = "Node %s is cordoned, and its drain is held until a new cluster has taken over: %s"
	return cause.Newf(why.Reason, format, p.active.head.Spec.NodeName, waiting.Message)
}

// summarizeFailover is describeFailover for status.reason. A cordon is routine, so what holds it up counts more.
func (p *planner) summarizeFailover() *cause.Cause {
	why := p.describeFailover()
	if why == nil || why.Reason != reasons.NodeCordoned {
		return why
	}
	if waiting := p.whyChangingCluster(); needsAttention(waiting) {
		why.Reason = waiting.Reason
	}
	return why
}
