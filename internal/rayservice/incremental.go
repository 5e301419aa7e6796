package rayservice

import (
	"cmp"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/reasons"
)

// routeSettling is how long a Gateway's proxies are given to follow a route that its controller has accepted.
const routeSettling = 3 * time.Second

// side is one of the two clusters in an incremental upgrade, with its planned status.
type side struct {
	*member
	status *rayv1.ServeClusterStatus
}

// move is the way in which capacity and traffic go.
type move struct {
	from     side
	to       side
	rollback bool
}

func (s side) capacity() int32 { return *s.status.TargetCapacity }

func (s side) traffic() int32 { return *s.status.TrafficRoutedPercent }

func (s side) hasEverything() bool { return s.traffic() == full && s.capacity() == full }

// resizing reports whether Serve may still run more than its capacity. A cluster that cannot tell holds nothing up.
func (s side) resizing() bool {
	if !s.headReady() {
		return false
	}
	answerPending := s.report.For == ""
	runsApplications := len(s.report.Applications) > 0 && s.report.Failure == ""
	if !answerPending && !runsApplications {
		return false
	}
	return ptr.Deref(s.report.Capacity, float64(full)) != float64(s.capacity())
}

func (s *snapshot) upgradeOptions() *rayv1.ClusterUpgradeOptions {
	return s.service.Spec.UpgradeStrategy.ClusterUpgradeOptions
}

func (s *snapshot) stepInterval() time.Duration {
	return time.Duration(*s.upgradeOptions().IntervalSeconds) * time.Second
}

// stepIncrementally moves capacity and traffic one step towards the pending cluster, or back towards the active one.
func (p *planner) stepIncrementally() {
	p.trackProgress()
	active := side{member: p.active, status: p.activeStatus()}
	pending := side{member: p.pending, status: p.pendingStatus()}

	if p.failingOverFor(reasons.HeadLost) {
		p.takeOverAtOnce(move{from: active, to: pending})
		return
	}
	if why := p.whyRollBack(); why != nil {
		p.stepBack(move{from: pending, to: active, rollback: true}, why)
		return
	}
	p.stepForward(move{from: active, to: pending})
}

// whyRollBack is nil if the upgrade is to go on.
func (s *snapshot) whyRollBack() *cause.Cause {
	// A failover tries an abandoned upgrade again, once the rollback has ended.
	triedAgain := s.failingOver() && !s.storedTrue(rayv1.ConditionRollbackInProgress)

	switch {
	case s.pending.outdated():
		return cause.Newf(reasons.DesiredClusterSpecChanged, "The spec no longer asks for RayCluster %s", s.pending.Name)
	case s.failoverEnabled() && s.pending.headOnLostNode():
		return s.pending.because(reasons.HeadLost, "its head's node is lost")
	case s.abandoned() && !triedAgain:
		return cause.New(reasons.ProgressDeadlineExceeded, "The upgrade missed its progress deadline")
	default:
		return nil
	}
}

func (p *planner) stepForward(m move) {
	p.removeCondition(rayv1.ConditionRollbackInProgress)
	if p.complete(m) {
		p.promote()
		return
	}

	p.advance(m)
	if p.waiting == nil {
		return
	}
	p.awaitProgressDeadline()
	if p.overdue(p.waiting) {
		p.failUpgrade(p.waiting) // the rollback begins once this is stored
	}
}

func (p *planner) stepBack(m move, why *cause.Cause) {
	p.setCondition(rayv1.ConditionRollbackInProgress, metav1.ConditionTrue, why)

	switch {
	case !p.storedTrue(rayv1.ConditionRollbackInProgress):
		// Nothing moves until the condition is stored, because the orders to Ray follow from it.
		p.warn(reasons.RollbackStarted, why.Message)
	case p.complete(m):
		p.announce(reasons.RollbackComplete, "RayCluster %s serves alone again", m.to.Name)
		p.dropPending()
	default:
		p.advance(m)
	}
}

// complete reports whether the cluster that a move leaves is no longer needed. That cluster keeps its last replicas
// until it is deleted, so that its requests have the deletion delay to finish.
func (p *planner) complete(m move) bool {
	if !m.to.hasEverything() {
		return false
	}
	nothingToUndo := m.rollback && m.from.status.LastTrafficMigratedTime == nil
	return nothingToUndo || p.whyNotRouted(m.to) == nil
}

// advance takes the next step that is safe, or sets what it waits for. Traffic goes first onto capacity that exists.
func (p *planner) advance(m move) {
	hasSpareCapacity := m.to.traffic() < m.to.capacity()
	switch {
	case hasSpareCapacity && m.rollback:
		p.shiftTrafficBack(m)
	case hasSpareCapacity:
		p.shiftTrafficForward(m)
	default:
		p.shiftCapacity(m)
	}
}

// shiftTrafficForward moves one step of traffic onto replicas that exist.
func (p *planner) shiftTrafficForward(m move) {
	p.waiting = cmp.Or(p.whyNotServing(m.to.member), m.to.whyReplicasMissing(), p.whyGatewayNotReady())
	if p.waiting != nil {
		return
	}

	traffic := min(m.to.traffic()+*p.upgradeOptions().StepSizePercent, m.to.capacity())
	if traffic == m.to.traffic() {
		p.waiting = cause.New(reasons.ZeroStep, "stepSizePercent is 0, so no traffic moves: raise it")
		return
	}

	tooSoon := p.alarm.Await(m.to.afterLastShift(p.stepInterval()), p.now)
	if tooSoon {
		const format = "RayCluster %s has %d%% of the traffic, and the next step waits for intervalSeconds"
		p.waiting = cause.Newf(reasons.ShiftingTraffic, format, m.to.Name, m.to.traffic())
		return
	}
	p.setTraffic(m, traffic)
}

// shiftTrafficBack moves all the traffic that there is capacity for, and does not wait for the interval.
// From a failing cluster, it moves traffic onto any that takes requests.
func (p *planner) shiftTrafficBack(m move) {
	urgent := m.from.failing() && m.to.readyPods > 0
	if !urgent {
		p.waiting = cmp.Or(p.whyNotServing(m.to.member), m.to.whyReplicasMissing())
	}
	if p.waiting == nil {
		p.setTraffic(m, m.to.capacity())
	}
}

// shiftCapacity shrinks the cluster that the traffic has left, and then grows the other.
func (p *planner) shiftCapacity(m move) {
	p.waiting = p.whyNotRouted(m.to)
	if p.waiting != nil {
		p.alarm.Await(m.to.afterLastShift(routeSettling), p.now)
		return
	}

	surge := ptr.Deref(p.upgradeOptions().MaxSurgePercent, full)
	canShrink := m.from.capacity() > m.from.traffic()
	surging := m.from.capacity()+m.to.capacity() > full
	switch {
	case canShrink && surging:
		p.setCapacity(m.from, m.from.traffic())
	case m.from.resizing():
		p.waiting = m.from.because(reasons.Deploying, "Serve has yet to take on the capacity of %d%%", m.from.capacity())
	case surge == 0 && m.rollback:
		p.setCapacity(m.to, full)
	case surge == 0:
		p.waiting = cause.New(reasons.ZeroStep, "maxSurgePercent is 0, so the new cluster cannot grow: raise it")
	default:
		p.setCapacity(m.to, min(full, m.to.capacity()+surge))
	}
}

// afterLastShift is the end of a pause that began when traffic last moved. It is zero if none has moved.
func (s side) afterLastShift(pause time.Duration) time.Time {
	if s.status.LastTrafficMigratedTime == nil {
		return time.Time{}
	}
	return s.status.LastTrafficMigratedTime.Add(pause)
}

// whyNotRouted is nil once the Gateway has had time to send each cluster the traffic that status gives it.
func (p *planner) whyNotRouted(to side) *cause.Cause {
	if why := p.whyGatewayNotReady(); why != nil {
		return why
	}
	routeCurrent := reflect.DeepEqual(rulesOf(p.route), rulesOf(p.wantedRoute()))
	settling := p.now.Before(to.afterLastShift(routeSettling))
	if !routeCurrent || settling {
		return cause.New(reasons.ShiftingTraffic, "the Gateway is taking on the new weights")
	}
	return nil
}

func (p *planner) setCapacity(s side, capacity int32) {
	s.status.TargetCapacity = &capacity
	p.status.Upgrade.LastProgressTime = p.timestamp()
	p.announce(reasons.UpdatedServeTargetCapacity, "RayCluster %s is to run at %d%% of its capacity", s.Name, capacity)
}

// setTraffic gives that much traffic to the cluster that the move leads to, and the rest to the other.
func (p *planner) setTraffic(m move, traffic int32) {
	now := p.timestamp()
	m.to.status.TrafficRoutedPercent = new(traffic)
	m.to.status.LastTrafficMigratedTime = new(now)
	m.from.status.TrafficRoutedPercent = new(full - traffic)
	m.from.status.LastTrafficMigratedTime = new(now)
	p.status.Upgrade.LastProgressTime = now
}
