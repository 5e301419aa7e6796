package raycluster

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/podstate"
)

const maxCauseLength = 1000

// cause is why something is not as wanted, ready for a condition or an event.
type cause struct {
	reason  string
	message string
	rank    rank
}

// rank orders causes: of several, the highest is reported.
type rank int

const (
	rankWaitingForHead rank = iota
	rankStarting
	rankReplaced
	rankPending
	rankCrashed
	rankCannotStart
	rankRefused
)

// leading picks the first of the highest causes.
func leading(causes ...*cause) *cause {
	var best *cause
	for _, candidate := range causes {
		if candidate != nil && (best == nil || candidate.rank > best.rank) {
			best = candidate
		}
	}
	return best
}

func asReason(word, fallback string) string { return podstate.AsReason(word, fallback) }

func diagnose(pod *corev1.Pod) cause {
	why := podstate.WhyNotWorking(pod)
	return cause{why.Reason, why.Message, rank(why.Rank)}
}
