package raycluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// planHead keeps exactly one head. New workers are made only beside a head that is there to stay:
// otherwise they could join one that is about to go.
func (p *planner) planHead() (mayCreateWorkers, manageWorkers bool) {
	group, head := rayspec.Head(&p.cluster.Spec), p.head()
	switch {
	case len(staying(p.heads)) > 1:
		return false, false // only a person can know which of them holds the work
	case head != nil && p.rotated.Has(head.Name):
		p.delete(task{apply.Delete, kindHeadPod, group.Name}, whyRotated, head)
		return false, true
	case head != nil && !dead(head, group) && p.headRollsNow(head):
		p.delete(task{apply.Delete, kindHeadPod, group.Name}, whyRolled, head)
		return false, true
	case head != nil && !dead(head, group):
		return true, true
	case p.headRestartDisabled():
		return false, false
	case head != nil:
		if why, due := p.replacement(group, head); due {
			p.delete(task{apply.Delete, kindHeadPod, group.Name}, why, head)
		}
		return false, true
	}
	// A head that is still shutting down shares the Service, and under fault tolerance the storage.
	lingering := slices.ContainsFunc(p.heads, func(pod *corev1.Pod) bool { return !ended(pod) })
	p.createHead = !lingering && p.strayHead == nil && p.mayCreate() && p.due(createHeadTask)
	return p.createHead, true
}

func (s *snapshot) headRestartDisabled() bool {
	return s.cluster.Annotations[rayv1.AnnotationDisableHeadRestart] == "true" && (s.conditionTrue(rayv1.ConditionProvisioned) || s.submittingHeadCreated())
}

// submittingHeadCreated reports whether a head that carries a job's submitter has existed. It does not
// wait for the workers, so a second one could run the job again even before the cluster is provisioned.
func (s *snapshot) submittingHeadCreated() bool {
	return s.cluster.Labels[rayv1.LabelSubmissionMode] == string(rayv1.SidecarMode) && (s.cluster.Status.Head.Created || len(s.heads) > 0)
}
