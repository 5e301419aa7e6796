package rayservice

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const (
	whole = int32(100)
	// routeSettling is how long a Gateway's proxies are given to follow a route that its controller has accepted.
	routeSettling = 3 * time.Second
)

func (s *snapshot) options() *rayv1.ClusterUpgradeOptions {
	return s.service.Spec.UpgradeStrategy.ClusterUpgradeOptions
}

// settleShares gives each cluster the capacity and traffic that it has outside an upgrade's steps, and
// reports whether that changed any.
func (p *planner) settleShares() (changed bool) {
	active, pending := &p.status.ActiveServiceStatus, &p.status.PendingServiceStatus
	set := func(status *rayv1.ServeClusterStatus, capacity, traffic *int32) {
		if status.RayClusterName != "" && (!ptr.Equal(status.TargetCapacity, capacity) || !ptr.Equal(status.TrafficRoutedPercent, traffic)) {
			status.TargetCapacity, status.TrafficRoutedPercent, changed = capacity, traffic, true
		}
	}
	moved := min(max(ptr.Deref(pending.TrafficRoutedPercent, 0), 0), whole)
	switch {
	case !p.incremental():
		set(active, nil, nil)
		set(pending, nil, nil)
	case active.RayClusterName == "":
		set(pending, new(whole), &moved)
	case p.named(pending) == nil:
		set(active, new(whole), new(whole))
		set(pending, new(int32(0)), new(int32(0)))
	default:
		set(active, new(ptr.Deref(active.TargetCapacity, whole)), new(whole-moved))
		set(pending, new(ptr.Deref(pending.TargetCapacity, 0)), &moved)
	}
	return changed
}

// side is one of the two clusters in an incremental upgrade.
type side struct {
	*member
	status *rayv1.ServeClusterStatus
}

func (s side) capacity() int32 { return *s.status.TargetCapacity }

func (s side) traffic() int32 { return *s.status.TrafficRoutedPercent }

// resizing reports whether Serve may still run more than its capacity. A cluster that cannot tell holds nothing up.
func (s side) resizing() bool {
	running := s.readyHead() && (s.report.For == "" || len(s.report.Applications) > 0 && s.report.Failure == "")
	return running && ptr.Deref(s.report.Capacity, float64(whole)) != float64(s.capacity())
}

// stepIncrementally moves capacity and traffic one step towards the pending cluster, or in a rollback towards the active one.
func (p *planner) stepIncrementally() {
	p.trackProgress()
	old, next := side{p.active, &p.status.ActiveServiceStatus}, side{p.pending, &p.status.PendingServiceStatus}
	why := cause{"DesiredClusterSpecChanged", "The spec no longer asks for RayCluster " + next.Name}
	if len(next.changes) == 0 {
		why = cause{"ProgressDeadlineExceeded", "The upgrade missed its progress deadline"}
	}
	if len(next.changes) > 0 || p.abandoned() {
		if p.set(rayv1.ConditionRollbackInProgress, metav1.ConditionTrue, why); !p.holds(rayv1.ConditionRollbackInProgress) {
			p.warn(cause{"RollbackStarted", why.message})
		} else if p.move(next, old, true) {
			p.announce("RollbackComplete", "RayCluster %s serves alone again", old.Name)
			p.dropPending()
		}
		return
	}
	meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionRollbackInProgress)
	if p.move(old, next, false) {
		p.promote()
	} else if p.waiting != nil {
		p.overdue(time.Duration(*p.options().IntervalSeconds) * time.Second)
	}
}

// move takes the next step that is safe, and reports whether the cluster that it leaves is no longer needed.
// That cluster keeps its last replicas until it is deleted, so that its requests have the deletion delay to finish.
func (p *planner) move(from, to side, back bool) (done bool) {
	options := p.options()
	surge := ptr.Deref(options.MaxSurgePercent, whole)
	switch {
	case back && to.traffic() == whole && to.capacity() == whole && from.status.LastTrafficMigratedTime == nil:
		return true // nothing was moved
	case to.traffic() < to.capacity():
		p.shift(from, to, back)
	case !p.routed(to):
	case to.traffic() == whole && to.capacity() == whole:
		return true
	case from.capacity() > from.traffic() && from.capacity()+to.capacity() > whole:
		p.resize(from, from.traffic())
	case from.resizing():
		p.waiting = from.because(reasonDeploying, "waiting for Serve to take on the capacity of %d%%", from.capacity())
	case surge == 0 && back:
		p.resize(to, whole)
	case surge == 0:
		p.waiting = &cause{"ZeroStep", "maxSurgePercent is 0, so the new cluster cannot grow: raise it"}
	default:
		p.resize(to, min(whole, to.capacity()+surge))
	}
	return false
}

// routed reports whether the Gateway has had time to send each cluster the share that status gives it.
func (p *planner) routed(to side) bool {
	if p.waiting = p.gatewayNotReady(); p.waiting != nil {
		return false
	}
	last := to.status.LastTrafficMigratedTime
	if !reflect.DeepEqual(p.route.Object["spec"].(map[string]any)["rules"], p.wantedRoute().Object["spec"].(map[string]any)["rules"]) ||
		last != nil && !p.passed(last.Add(routeSettling)) {
		p.waiting = &cause{reasonShifting, "the Gateway is taking on the new weights"}
	}
	return p.waiting == nil
}

func (p *planner) resize(s side, capacity int32) {
	s.status.TargetCapacity, p.status.Upgrade.LastProgressTime = &capacity, p.timestamp()
	p.announce("UpdatedServeTargetCapacity", "RayCluster %s is to run at %d%% of its capacity", s.Name, capacity)
}

// shift moves traffic onto replicas that exist. A rollback does not wait for the interval, and from a failing cluster
// it moves traffic onto any that takes requests.
func (p *planner) shift(from, to side, back bool) {
	options := p.options()
	share := min(to.traffic()+*options.StepSizePercent, to.capacity())
	p.waiting = cmp.Or(p.notFit(to.member), to.lackingReplicas())
	if back {
		if share = to.capacity(); to.readyPods > 0 && (from.notServeReady().fault() || from.readyPods == 0) {
			p.waiting = nil
		}
	} else {
		p.waiting = cmp.Or(p.waiting, p.gatewayNotReady())
	}
	switch last, interval := to.status.LastTrafficMigratedTime, time.Duration(*options.IntervalSeconds)*time.Second; {
	case p.waiting != nil:
	case share == to.traffic():
		p.waiting = &cause{"ZeroStep", "stepSizePercent is 0, so no traffic moves: raise it"}
	case !back && last != nil && !p.passed(last.Add(interval)):
		p.waiting = &cause{reasonShifting, fmt.Sprintf("RayCluster %s has %d%% of the traffic, and the next step waits for intervalSeconds", to.Name, to.traffic())}
	default:
		now := p.timestamp()
		to.status.TrafficRoutedPercent, from.status.TrafficRoutedPercent = &share, new(whole-share)
		to.status.LastTrafficMigratedTime, from.status.LastTrafficMigratedTime, p.status.Upgrade.LastProgressTime = &now, &now, now
	}
}
