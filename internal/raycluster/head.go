package raycluster

import (
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// planHead keeps exactly one head. New workers are made only beside a head that is there to stay:
// otherwise they could join one that is about to go.
func (p *podPlanner) planHead() workerRights {
	group := rayspec.Head(&p.cluster.Spec)
	head := p.head()
	switch {
	case len(podstate.Staying(p.headPods)) > 1:
		p.planRivalHeads()
		return leaveWorkers
	case head != nil && p.expiring.Has(head.Name):
		p.planDeletion(deleteHeadTask, whyExpiring, head)
		return deleteWorkersOnly
	case head != nil && !dead(head, group):
		return p.planLiveHead(head)
	case p.headRestartDisabled():
		return leaveWorkers
	case head != nil:
		if why := p.planReplacement(group, head); why != "" {
			p.planDeletion(deleteHeadTask, why, head)
		}
		return deleteWorkersOnly
	}
	return p.planNewHead()
}

func (p *podPlanner) planLiveHead(head *corev1.Pod) workerRights {
	if !p.headMayRoll(head) {
		return createWorkersToo
	}
	// A head that does not work has nothing to lose, and the workers may be waiting for it.
	if podstate.Ready(head) {
		busy := p.workersRolling()
		p.planLookAt(busy.until)
		if busy.count > 0 {
			return createWorkersToo
		}
	}
	p.planRetry(trialTask)
	if !p.due(trialTask) {
		return createWorkersToo
	}
	p.tryFirst = true
	p.planDeletion(deleteHeadTask, whyRolled, head)
	return deleteWorkersOnly
}

func (p *podPlanner) planNewHead() workerRights {
	// A head that is still shutting down shares the Service, and under fault tolerance the storage.
	if p.anyHeadRuns() || p.strayHead != nil || !p.mayCreate() {
		return deleteWorkersOnly
	}
	p.planRetry(createHeadTask)
	if !p.due(createHeadTask) {
		return deleteWorkersOnly
	}
	p.createHead = true
	return createWorkersToo
}

// headRestartDisabled reports whether the cluster has had the one head that its annotation allows.
func (s *snapshot) headRestartDisabled() bool {
	if s.cluster.Annotations[rayv1.AnnotationDisableHeadRestart] != "true" {
		return false
	}
	return s.conditionTrue(rayv1.ConditionProvisioned) || s.submittingHeadCreated()
}

// submittingHeadCreated reports whether a head that carries a job's submitter has existed. The submitter does not
// wait for the workers, so a second head could run the job again even before the cluster is provisioned.
func (s *snapshot) submittingHeadCreated() bool {
	if s.cluster.Labels[rayv1.LabelSubmissionMode] != string(rayv1.SidecarMode) {
		return false
	}
	return s.cluster.Status.Head.Created || len(s.headPods) > 0
}
