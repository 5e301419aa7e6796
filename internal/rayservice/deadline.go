package rayservice

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/reasons"
)

// progressTimeout is how long an upgrade may stand still. Zero means for ever.
func (s *snapshot) progressTimeout() time.Duration {
	strategy := s.service.Spec.UpgradeStrategy
	if strategy == nil {
		return 0
	}
	return time.Duration(ptr.Deref(strategy.ProgressDeadlineSeconds, 0)) * time.Second
}

// trackProgress starts the deadline's clock for an adopted upgrade, and again after an edit.
func (p *planner) trackProgress() {
	if p.status.Upgrade == nil {
		p.status.Upgrade = &rayv1.ServiceUpgradeStatus{StartTime: p.timestamp(), LastProgressTime: p.timestamp()}
	}
	if p.status.ObservedGeneration != p.service.Generation {
		p.status.Upgrade.LastProgressTime = p.timestamp()
	}
}

// progressDeadline is when the upgrade must have moved on. It is zero if there is no deadline.
func (p *planner) progressDeadline() time.Time {
	if p.progressTimeout() == 0 {
		return time.Time{}
	}
	deadline := p.status.Upgrade.LastProgressTime.Add(p.progressTimeout())

	// The pause between two steps of traffic is no lack of progress.
	if p.incremental() && p.pending != nil {
		return deadline.Add(p.stepInterval())
	}
	return deadline
}

func (p *planner) awaitProgressDeadline() { p.alarm.Await(p.progressDeadline(), p.now) }

// overdue reports whether the upgrade has stood still for too long. It is false while the active cluster serves
// no better or has to go, and while Ray's answer is on its way.
func (p *planner) overdue(waiting *cause.Cause) bool {
	deadline := p.progressDeadline()
	if deadline.IsZero() || p.now.Before(deadline) || p.failingOver() {
		return false
	}
	return p.active.readyPods > 0 && waiting.Reason != reasons.WaitingForRay
}

// failUpgrade records that the upgrade has missed its deadline, and what it was waiting for.
func (p *planner) failUpgrade(waiting *cause.Cause) {
	const format = "The upgrade made no progress for %s and was given up; an edit of the spec tries again. %s"
	why := cause.Newf(reasons.ProgressDeadlineExceeded, format, p.progressTimeout(), waiting.Message)
	p.setCondition(rayv1.ConditionUpgradeFailed, metav1.ConditionTrue, why)
}

// abandoned reports whether the upgrade to the present spec has missed its deadline, and is not to be tried again yet.
func (s *snapshot) abandoned() bool {
	failed := s.storedCondition(rayv1.ConditionUpgradeFailed)
	failedWithThisSpec := failed.Status == metav1.ConditionTrue && failed.ObservedGeneration == s.service.Generation
	if !failedWithThisSpec || s.active == nil {
		return false
	}
	retry := s.renewalRetryTime()
	return retry.IsZero() || s.now.Before(retry)
}

// renewalRetryTime is when an abandoned upgrade is tried again by itself: a renewal of certificates cannot wait for
// an edit. It is zero for any other upgrade, and until the pending cluster is dropped.
func (s *snapshot) renewalRetryTime() time.Time {
	if s.active.outdated() || s.pending != nil {
		return time.Time{}
	}
	return s.storedCondition(rayv1.ConditionUpgradeFailed).LastTransitionTime.Add(s.progressTimeout())
}

// expireFailedUpgrade removes the condition UpgradeFailed once the upgrade may be tried again.
func (p *planner) expireFailedUpgrade() {
	if p.abandoned() {
		p.alarm.Await(p.renewalRetryTime(), p.now)
		return
	}
	p.removeCondition(rayv1.ConditionUpgradeFailed)
}
