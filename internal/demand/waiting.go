package demand

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

// maxQuote bounds the message of a group whose pods cannot start.
const maxQuote = 300

// whyWaiting explains a demand that some pool fits. It is never nil.
func (j *judge) whyWaiting(d ray.Demand) *finding {
	scarcest := slices.MinFunc(d.Bundles, func(a, b ray.Bundle) int {
		return cmp.Compare(len(fitting(j.pools, a)), len(fitting(j.pools, b)))
	})
	fits := those(fitting(j.pools, scarcest), func(p pool) bool { return p.most > 0 })
	workers := those(fits, pool.isWorkers)

	return cmp.Or(whyShortOfPods(workers), j.whyNotGrown(workers, scarcest), j.whyFull(d, workers))
}

func whyShortOfPods(workers []pool) *finding {
	short := those(workers, func(p pool) bool { return p.joined < p.size })
	if starting := those(short, func(p pool) bool { return p.failure == nil }); len(starting) > 0 {
		return &finding{reason: reasons.WaitingForWorkers, text: fmt.Sprintf("and workers of %s are starting", starting[0])}
	}
	if len(short) == 0 {
		return nil
	}

	failure := short[0].failure
	const format = "and workers of %s cannot start (%s): %s"
	return &finding{
		reason: reasons.WorkersCannotStart,
		text:   fmt.Sprintf(format, short[0], failure.Reason, clip.Text(failure.Message, maxQuote)),
		cure:   "Correct what keeps those workers from starting.",
	}
}

func (j *judge) whyNotGrown(workers []pool, bundle ray.Bundle) *finding {
	growing := those(workers, func(p pool) bool { return p.size < p.most })
	if len(growing) == 0 {
		return nil
	}

	declared := those(growing, func(p pool) bool { return declaredOffer(*p.group).room(bundle) >= 1 })
	if len(declared) > 0 {
		text := fmt.Sprintf("and the autoscaler can add workers to %s", declared[0])
		return &finding{reason: reasons.WaitingForWorkers, text: text}
	}
	return &finding{
		reason: reasons.WaitingForWorkers,
		text:   fmt.Sprintf("and %s may fit, but its spec does not say so", growing[0]),
		cure:   "If no worker comes, declare that in the group's resources or labels, which the autoscaler goes by.",
	}
}

// whyFull explains a demand whose nodes are all there. Tasks give their resources back, but actors and replicas keep
// them, so only those are a fault in a cluster of a fixed size.
func (j *judge) whyFull(d ray.Demand, workers []pool) *finding {
	keepsResources := d.Kind == ray.KindActor || d.Kind == ray.KindReplica
	switch {
	case j.autoscales() && len(workers) > 0:
		_, most := workers[0].group.Bounds()
		why := &finding{
			reason: reasons.GroupAtMaximum,
			text:   fmt.Sprintf("and %s is at maxReplicas (%d)", workers[0], most),
			cure:   j.cureByGrowth(workers[0]),
		}
		if !keepsResources {
			why.cure += " Or wait: Ray places this as other work ends."
		}
		return why
	case !keepsResources:
		return &finding{reason: reasons.WaitingForResources, text: "and Ray will place that as other work ends"}
	case len(workers) > 0:
		return &finding{
			reason: reasons.ClusterFull,
			text:   fmt.Sprintf("and %s is full, with no autoscaler to grow it", workers[0]),
			cure:   j.cureByGrowth(workers[0]) + " Or end work that holds those resources.",
		}
	}
	return &finding{
		reason: reasons.ClusterFull,
		text:   "and the nodes that fit are full, and belong to no group that can grow",
		cure:   j.cureByNewGroup(d, d.Bundles[0]),
	}
}
