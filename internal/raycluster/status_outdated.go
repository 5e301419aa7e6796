package raycluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// outdatedPods says which pods are from an earlier spec, and what is being done about it, or is nil.
func (m *summary) outdatedPods() *cause.Cause {
	pods := those(podstate.Staying(m.pods), m.outdated)
	if len(pods) == 0 {
		return nil
	}
	if trial := m.trialRefusal(); trial != nil {
		return trial
	}

	which := "An earlier spec made " + describePods(pods)
	if !m.wantsRolling() {
		return cause.New(reasons.SpecChanged, which+". Delete them, or set spec.upgradeStrategy.type to Recreate or RollingUpdate")
	}
	onlyHead := len(pods) == 1 && podstate.IsHead(pods[0])
	if onlyHead && !m.keepsState(pods[0]) {
		const cure = ". A new head would lose the cluster's state, so it is left to you: delete it, or use Recreate"
		return cause.New(reasons.HeadNotReplaced, which+cure)
	}
	if why := cmp.Or(m.specFault(), m.restartRequired(), m.blocker, m.newPodsFail()); why != nil {
		return cause.New(reasons.RollingUpdateHalted, why.Message).Ranked(why.Rank)
	}
	return cause.New(reasons.RollingUpdate, which+". They are being replaced")
}

// trialRefusal is why the API server would refuse the pods of the present spec, or nil.
func (s *snapshot) trialRefusal() *cause.Cause {
	refusal, refused := s.refusals[trialTask]
	if !refused {
		return nil
	}
	reason := reasons.RecreateBlocked
	if s.wantsRolling() {
		reason = reasons.RollingUpdateHalted
	}
	return cause.New(reason, refusal.Cause.Message).Ranked(cause.NeedsUser)
}

// newPodsFail is why the new pods of a group that still has old ones do not become ready, or nil.
func (m *summary) newPodsFail() *cause.Cause {
	newAndUnready := func(pod *corev1.Pod) bool { return !m.outdated(pod) && notReady(pod) }
	overdue := func(pod *corev1.Pod) bool { return m.now.Sub(pod.CreationTimestamp.Time) > longestPatience }
	for _, group := range rayspec.Workers(&m.cluster.Spec) {
		pods := podstate.Staying(m.workers[group.Name])
		if !slices.ContainsFunc(pods, m.outdated) {
			continue
		}
		starting := those(pods, newAndUnready)
		_, refused := m.refusals[createWorkersTask(group.Name)]
		if len(starting) == 0 && !refused {
			continue
		}
		why := m.groupCause(group, starting, createWorkersTask(group.Name))
		if slices.ContainsFunc(starting, overdue) {
			why.Rank = cause.NeedsUser
		}
		if why.Rank > cause.Starting {
			const format = "The new pods of group %s do not become ready, so the old ones stay: %s"
			return cause.Newf(reasons.RollingUpdateHalted, format, group.Name, why.Message).Ranked(why.Rank)
		}
	}
	return nil
}
