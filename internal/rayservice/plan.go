package rayservice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
)

const causeCertificate = "a certificate near its end"

// plan is one step of a service's life. The actions come first, and the step is stored if they succeed.
type plan struct {
	status *rayv1.RayServiceStatus
	alarm  alarm.Alarm
	// notices are announced once the status is stored.
	notices []notice

	create *rayv1.RayCluster
	edits  []edit
	labels []headLabel
	// apply is in order: the way that requests take comes last.
	apply  []client.Object
	remove []client.Object
}

type notice struct {
	cause
	warning bool
}

type planner struct {
	*snapshot
	*plan
	// waiting is what the pending cluster, or the upgrade, waits for.
	waiting *cause
	// refusal is an action that has failed.
	refusal *cause
}

// planService is pure. With a refusal it takes no step, and only describes the service.
func planService(s *snapshot, refusal *cause) *plan {
	p := &planner{snapshot: s, plan: &plan{status: s.service.Status.DeepCopy()}, refusal: refusal}
	if p.planSuspension() {
		return p.finish()
	}
	p.describeMembers()
	if p.timedOut() {
		p.planRetirement()
		return p.finish()
	}
	if p.valid() && refusal == nil {
		p.step()
		p.planEntrances()
	}
	p.planUpkeep()
	p.planRetirement()
	p.setConditions()
	return p.finish()
}

func (p *planner) timestamp() metav1.Time { return metav1.NewTime(p.now).Rfc3339Copy() }

func (p *planner) passed(moment time.Time) bool { return !p.alarm.Await(moment, p.now) }

func (p *planner) announce(reason, format string, args ...any) {
	p.notices = append(p.notices, notice{cause{reason, fmt.Sprintf(format, args...)}, false})
}

func (p *planner) warn(why cause) { p.notices = append(p.notices, notice{why, true}) }

// step moves the service towards one cluster that has the spec's shape.
func (p *planner) step() {
	active, pending := &p.status.ActiveServiceStatus, &p.status.PendingServiceStatus
	if p.active == nil {
		*active = rayv1.ServeClusterStatus{}
	}
	if !p.abandoned() {
		meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionUpgradeFailed)
	}
	if p.settleShares() {
		return // a cluster's order to Ray follows from what is stored
	}
	switch {
	case pending.RayClusterName == "":
		p.begin()
	case p.pending == nil:
		p.createPending()
	case p.active == nil:
		p.startAlone()
	case p.incremental():
		p.stepIncrementally()
	default:
		p.switchOver()
	}
}

// needsCluster says why the active cluster will not do, or is empty.
func (p *planner) needsCluster() string {
	switch {
	case p.active == nil:
		return "there is no cluster"
	case p.strategy == rayv1.ServiceUpgradeNone || p.abandoned():
	case len(p.active.changes) > 0:
		return describeChanges(p.active.changes)
	case p.active.needsRenewal():
		return causeCertificate
	}
	return ""
}

func describeChanges(fields []string) string {
	const shown = 3
	if len(fields) > shown {
		fields = append(slices.Clone(fields[:shown]), fmt.Sprintf("%d more", len(fields)-shown))
	}
	return "a change to " + strings.Join(fields, ", ")
}

// needsRenewal is false for a cluster whose certificates were near their end from the start: the next one's would be too.
func (m *member) needsRenewal() bool {
	expiring := meta.FindStatusCondition(m.Status.Conditions, rayv1.ConditionCertificateExpiring)
	provisioned := meta.FindStatusCondition(m.Status.Conditions, rayv1.ConditionProvisioned)
	return expiring != nil && provisioned != nil && provisioned.LastTransitionTime.Before(&expiring.LastTransitionTime)
}

// begin stores the new cluster's name. Nothing is created until then, so a restart duplicates nothing.
func (p *planner) begin() {
	why := p.needsCluster()
	if why == "" {
		return
	}
	p.status.PendingServiceStatus = rayv1.ServeClusterStatus{RayClusterName: p.service.Name + "-" + p.suffix}
	p.settleShares()
	if p.active != nil {
		p.status.Upgrade = &rayv1.ServiceUpgradeStatus{Cause: why, StartTime: p.timestamp(), LastProgressTime: p.timestamp()}
		p.announce("UpgradeStarted", "Preparing RayCluster %s because of %s", p.status.PendingServiceStatus.RayClusterName, why)
	}
}

func (p *planner) createPending() {
	name := p.status.PendingServiceStatus.RayClusterName
	switch terminating := slices.ContainsFunc(p.clusters, func(c *rayv1.RayCluster) bool { return c.Name == name && c.DeletionTimestamp != nil }); {
	case terminating || p.needsCluster() == "":
		p.dropPending()
	case p.active != nil && p.creationOverdue():
		p.dropPending()
	default:
		p.create = p.newCluster(name)
	}
}

// creationOverdue applies the deadline to a cluster that the API server keeps refusing.
func (p *planner) creationOverdue() bool {
	p.trackProgress()
	p.waiting = cmp.Or(flagged(p.status, rayv1.ConditionDegraded), &cause{reasonStarting, "the new cluster is being created"})
	overdue := p.overdue(0)
	p.waiting = nil
	return overdue
}

// startAlone brings up a cluster that has none beside it, and so no traffic to lose.
func (p *planner) startAlone() {
	if p.holds(rayv1.ConditionRollbackInProgress) {
		p.warn(cause{"RollbackImpossible", "The active cluster is gone, so there is nothing to roll back to"})
	}
	p.status.Upgrade = nil
	meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionRollbackInProgress)
	switch p.waiting = p.pending.notServeReady(); {
	case ptr.Deref(p.status.PendingServiceStatus.TrafficRoutedPercent, 0) > 0:
		p.promote()
	case len(p.pending.changes) > 0:
		p.dropPending()
	case p.waiting == nil:
		p.promote()
	}
}

// switchOver is the NewCluster upgrade.
func (p *planner) switchOver() {
	p.trackProgress()
	switch p.waiting = p.notFit(p.pending); {
	case len(p.pending.changes) > 0 || p.strategy == rayv1.ServiceUpgradeNone:
		p.announce("UpgradeCancelled", "The spec no longer asks for RayCluster %s", p.pending.Name)
		p.dropPending()
	case p.waiting == nil || p.alreadySwitched():
		p.promote()
	case p.overdue(0):
		p.dropPending()
	}
}

// alreadySwitched reports whether the operator stopped between moving the traffic and saying so.
func (s *snapshot) alreadySwitched() bool {
	return slices.ContainsFunc(s.services, func(service *corev1.Service) bool {
		return service.Spec.Selector[rayv1.LabelServe] != "" && service.Spec.Selector[rayv1.LabelCluster] == s.pending.Name
	})
}

func (p *planner) promote() {
	if p.active != nil {
		p.announce("UpgradeComplete", "RayCluster %s now serves in place of %s", p.pending.Name, p.active.Name)
	}
	p.status.ActiveServiceStatus = p.status.PendingServiceStatus
	p.dropPending()
}

func (p *planner) dropPending() {
	p.status.PendingServiceStatus, p.status.Upgrade, p.waiting = rayv1.ServeClusterStatus{}, nil, nil
	meta.RemoveStatusCondition(&p.status.Conditions, rayv1.ConditionRollbackInProgress)
	p.settleShares()
}

// named is the member that a status names, or nil.
func (s *snapshot) named(status *rayv1.ServeClusterStatus) *member {
	for _, m := range s.members() {
		if m.Name == status.RayClusterName {
			return m
		}
	}
	return nil
}

// trackProgress starts the deadline's clock for an adopted upgrade, and again after an edit.
func (p *planner) trackProgress() {
	p.status.Upgrade = cmp.Or(p.status.Upgrade, &rayv1.ServiceUpgradeStatus{StartTime: p.timestamp(), LastProgressTime: p.timestamp()})
	if p.status.ObservedGeneration != p.service.Generation {
		p.status.Upgrade.LastProgressTime = p.timestamp()
	}
}

func (s *snapshot) progressDeadline() time.Duration {
	return time.Duration(ptr.Deref(ptr.Deref(s.service.Spec.UpgradeStrategy, rayv1.RayServiceUpgradeStrategy{}).ProgressDeadlineSeconds, 0)) * time.Second
}

// overdue gives the upgrade up if it has stood still for too long, unless the old cluster serves no better.
func (p *planner) overdue(pause time.Duration) bool {
	deadline := p.progressDeadline()
	if deadline == 0 || !p.passed(p.status.Upgrade.LastProgressTime.Add(deadline+pause)) || p.active.readyPods == 0 || p.waiting.reason == reasonAsking {
		return false
	}
	p.set(rayv1.ConditionUpgradeFailed, metav1.ConditionTrue, cause{"ProgressDeadlineExceeded",
		fmt.Sprintf("The upgrade made no progress for %s and was given up; an edit of the spec tries again. %s", deadline, p.waiting.message)})
	return true
}

// abandoned reports whether the present spec has missed its deadline. A renewal cannot wait for an edit, and is tried again.
func (p *planner) abandoned() bool {
	failed := p.stored(rayv1.ConditionUpgradeFailed)
	if failed.Status != metav1.ConditionTrue || failed.ObservedGeneration != p.service.Generation || p.active == nil {
		return false
	}
	return len(p.active.changes) > 0 || p.pending != nil || !p.passed(failed.LastTransitionTime.Add(p.progressDeadline()))
}
