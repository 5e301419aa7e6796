package rayservice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
)

// step moves the service towards one cluster that has the spec's shape.
func (p *planner) step() {
	if p.active == nil {
		*p.activeStatus() = rayv1.ServeClusterStatus{}
	}
	p.expireFailedUpgrade()

	// Orders to Ray follow from the stored shares, so new shares are stored before any other step.
	if !p.sharesSettled() {
		p.settleShares()
		return
	}

	switch {
	case p.pendingStatus().RayClusterName == "":
		p.namePending()
	case p.pending == nil:
		p.createPending()
	case p.pendingMisplaced() && p.mayReplacePending():
		p.replacePending()
	case p.active == nil:
		p.startAlone()
	case p.failoverNeedless():
		p.cancelFailover()
	case p.activeInTheWay():
		p.makeRoom()
	case p.incremental():
		p.stepIncrementally()
	default:
		p.switchOver()
	}
}

// whyNewCluster says why the service needs a new cluster. It is empty if the active one will do.
func (s *snapshot) whyNewCluster() string {
	switch {
	case s.active == nil:
		return "there is no cluster"
	case s.failingOver():
		return s.whyFailOver().Message
	case s.upgradesDisabled() || s.abandoned():
		return ""
	case s.active.outdated():
		return describeChanges(s.active.changes)
	case s.active.needsRenewal():
		return "a certificate near its end"
	default:
		return ""
	}
}

func describeChanges(fields []string) string {
	const shown = 3
	if len(fields) > shown {
		fields = append(slices.Clone(fields[:shown]), fmt.Sprintf("%d more", len(fields)-shown))
	}
	return "a change to " + strings.Join(fields, ", ")
}

// needsRenewal reports whether the cluster's certificates are expiring. It is false if they were so from the start,
// because the next cluster's would be too.
func (m *member) needsRenewal() bool {
	expiring := meta.FindStatusCondition(m.Status.Conditions, rayv1.ConditionCertificateExpiring)
	provisioned := meta.FindStatusCondition(m.Status.Conditions, rayv1.ConditionProvisioned)
	if expiring == nil || provisioned == nil {
		return false
	}
	return provisioned.LastTransitionTime.Before(&expiring.LastTransitionTime)
}

// namePending stores the name of a new cluster, if one is needed. Nothing is created until then, so that a restart
// duplicates nothing.
func (p *planner) namePending() {
	why := p.whyNewCluster()
	if why == "" {
		return
	}
	p.waiting = p.whyNoRoom()
	if p.waiting != nil {
		return
	}

	name := desired.ClusterName(p.service.Name, p.suffix)
	*p.pendingStatus() = rayv1.ServeClusterStatus{RayClusterName: name}
	p.settleShares()

	if p.active != nil {
		p.status.Upgrade = &rayv1.ServiceUpgradeStatus{
			Cause:            why,
			StartTime:        p.timestamp(),
			LastProgressTime: p.timestamp(),
		}
		p.announce(reasons.UpgradeStarted, "Preparing RayCluster %s because of %s", name, why)
		p.warnOfMissingQuota(name)
	}
}

// createPending creates the cluster that the status names.
func (p *planner) createPending() {
	name := p.pendingStatus().RayClusterName
	if p.beingDeleted(name) || p.whyNewCluster() == "" {
		p.dropPending()
		return
	}

	// The progress deadline also applies to a cluster that the API server keeps refusing.
	if p.active != nil {
		p.trackProgress()
		p.awaitProgressDeadline()
		waiting := cmp.Or(
			causeIfTrue(p.status, rayv1.ConditionDegraded),
			cause.New(reasons.Starting, "the new cluster is being created"),
		)
		if p.overdue(waiting) {
			p.failUpgrade(waiting)
			p.dropPending()
			return
		}
	}
	p.create = p.newCluster(name)
	markUnused(p.create)
}

func (s *snapshot) beingDeleted(clusterName string) bool {
	return slices.ContainsFunc(s.clusters, func(cluster *rayv1.RayCluster) bool {
		return cluster.Name == clusterName && cluster.DeletionTimestamp != nil
	})
}

// startAlone brings up a cluster that has none beside it, and so no traffic to lose.
func (p *planner) startAlone() {
	if p.storedTrue(rayv1.ConditionRollbackInProgress) {
		p.warn(reasons.RollbackImpossible, "The active cluster is gone, so there is nothing to roll back to")
	}
	p.status.Upgrade = nil
	p.removeCondition(rayv1.ConditionRollbackInProgress)

	p.waiting = p.pending.whyServeNotReady()
	hasTraffic := ptr.Deref(p.pendingStatus().TrafficRoutedPercent, 0) > 0
	switch {
	case hasTraffic:
		p.promote()
	case p.pending.outdated():
		p.dropPending()
	case p.waiting == nil:
		p.promote()
	}
}

// switchOver is the NewCluster upgrade: all traffic moves at once, when the pending cluster can take it.
func (p *planner) switchOver() {
	p.trackProgress()
	p.waiting = p.whyNotServing(p.pending)
	ruledOut := p.upgradesDisabled() && !p.failingOver()

	switch {
	case p.failedOver():
		p.promote() // whatever the spec says by now, since the active cluster may be unable to take the requests back
	case p.pending.outdated() || ruledOut:
		p.announce(reasons.UpgradeCancelled, "The spec no longer asks for RayCluster %s", p.pending.Name)
		p.dropPending()
	case p.waiting == nil || p.alreadySwitched():
		p.promote()
	case p.overdue(p.waiting):
		p.failUpgrade(p.waiting)
		p.dropPending()
	default:
		p.awaitProgressDeadline()
	}
}

// alreadySwitched reports whether the operator stopped between moving the traffic and saying so.
func (s *snapshot) alreadySwitched() bool {
	return slices.ContainsFunc(s.services, func(service *corev1.Service) bool {
		selector := service.Spec.Selector
		return selector[rayv1.LabelServe] != "" && selector[rayv1.LabelCluster] == s.pending.Name
	})
}

// promote makes the pending cluster the active one. Once that is stored, the former active cluster is retired.
func (p *planner) promote() {
	if p.active != nil {
		p.announce(reasons.UpgradeComplete, "RayCluster %s now serves in place of %s", p.pending.Name, p.active.Name)
	}
	*p.activeStatus() = *p.pendingStatus()
	p.dropPending()
}

// dropPending ends an upgrade. Once that is stored, a cluster that the status no longer names is retired and deleted.
func (p *planner) dropPending() {
	*p.pendingStatus() = rayv1.ServeClusterStatus{}
	p.status.Upgrade = nil
	p.waiting = nil
	p.removeCondition(rayv1.ConditionRollbackInProgress)
	p.settleShares()
}
