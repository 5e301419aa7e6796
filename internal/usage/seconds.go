package usage

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Since gives the resource-seconds from a meter's time until now. The pods are those that exist now.
//
// What the meter held counts for the whole time, since a pod that has gone leaves no record of when. What is held
// on top of that counts from the starts of the newest pods, so it does not matter how late those are noticed.
func Since(meter rayv1.ResourceMeter, pods []*corev1.Pod, now time.Time) Amounts {
	var total Amounts
	if !meter.Time.IsZero() {
		total = over(meter.Held, now.Sub(meter.Time.Time))
	}

	rise := excess(Round(Held(pods...)), meter.Held)
	for _, pod := range startedAfter(meter.Time.Time, pods) {
		share := combine(Requests(pod), rise, math.Min)
		rise = excess(rise, share)
		total = Add(total, over(share, now.Sub(pod.Status.StartTime.Time)))
	}
	return total
}

// Fell reports whether less is held of any resource than before.
func Fell(before, after Amounts) bool { return excess(before, after) != Amounts{} }

// startedAfter gives the newest pod first.
func startedAfter(moment time.Time, pods []*corev1.Pod) []*corev1.Pod {
	var started []*corev1.Pod
	for _, pod := range pods {
		if Holds(pod) && pod.Status.StartTime != nil && !pod.Status.StartTime.Time.Before(moment) {
			started = append(started, pod)
		}
	}
	slices.SortFunc(started, func(a, b *corev1.Pod) int { return b.Status.StartTime.Compare(a.Status.StartTime.Time) })
	return started
}

// over counts no time that runs backwards, as it can between two machines' clocks.
func over(held Amounts, span time.Duration) Amounts {
	return each(held, func(x float64) float64 { return x * max(span.Seconds(), 0) })
}

// excess is by how much a exceeds b, or zero where it does not.
func excess(a, b Amounts) Amounts {
	return combine(a, b, func(x, y float64) float64 { return max(x-y, 0) })
}
