package raycluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

// suspension is how far a cluster is on its way to being suspended.
type suspension int

const (
	active suspension = iota
	suspending
	suspended
)

// suspension lasts from the spec's request until no pod is left, even if the request is withdrawn.
func (s *snapshot) suspension() suspension {
	requested := ptr.Deref(s.cluster.Spec.Suspend, false)
	switch {
	case !requested && !s.conditionTrue(rayv1.ConditionSuspending):
		return active
	case slices.ContainsFunc(s.pods, s.holdsUpSuspension):
		return suspending
	}
	return suspended
}

// holdsUpSuspension is false for a deleted pod whose node may never confirm its end.
func (s *snapshot) holdsUpSuspension(pod *corev1.Pod) bool {
	return !podstate.Terminating(pod) || !s.givenUp(pod)
}

// planSuspension deletes the pods only once the condition is stored, since that is what makes the suspension
// complete after a crash or a change of mind.
func (p *podPlanner) planSuspension() {
	clear(p.failures)
	if p.conditionTrue(rayv1.ConditionSuspending) {
		p.planDeletion(deleteAllTask, "the cluster is suspended", p.pods...)
	}
}
