package raycluster

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// timeToReadLastLines is how long a dead pod stays for the recorder. Its log goes with it.
const timeToReadLastLines = 3 * time.Second

// deathsSeen gives the time at which each dead pod was first seen so, by its name. It is empty while history is off.
// A pod's own times will not do: they are by its node's clock, and an evicted pod may have none.
func (s *snapshot) deathsSeen(earlier map[string]time.Time) map[string]time.Time {
	if !s.builder.Config.History {
		return nil
	}
	seen := map[string]time.Time{}
	for _, group := range rayspec.Groups(&s.cluster.Spec) {
		pods := s.workers[group.Name]
		if group.IsHead() {
			pods = s.headPods
		}
		for _, pod := range pods {
			if dead(pod, group) && !podstate.Terminating(pod) {
				seen[pod.Name] = cmp.Or(earlier[pod.Name], s.now)
			}
		}
	}
	return seen
}

// planLastLines reports whether a dead pod stays a little longer, for the recorder to read.
func (p *podPlanner) planLastLines(pod *corev1.Pod) (stays bool) {
	died, isKnown := p.deaths[pod.Name]
	return isKnown && p.alarm.Await(died.Add(timeToReadLastLines), p.now)
}
