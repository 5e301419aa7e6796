package demand

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

// whyImpossible is nil unless the demand stays unmet until a person acts, whatever else ends.
func (j *judge) whyImpossible(d ray.Demand) *finding {
	for _, bundle := range d.Bundles {
		if why := j.whyNoNodeFits(d, bundle); why != nil {
			return why
		}
	}
	for _, bundle := range d.Bundles {
		if why := j.whyNoPods(bundle); why != nil {
			return why
		}
	}
	if d.IsGroup() {
		return j.whyNotWhole(d)
	}
	return nil
}

func (j *judge) whyNoNodeFits(d ray.Demand, bundle ray.Bundle) *finding {
	if len(fitting(j.pools, bundle)) > 0 {
		return nil
	}

	for _, name := range slices.Sorted(maps.Keys(bundle.Resources)) {
		if !slices.ContainsFunc(j.pools, func(p pool) bool { return p.amount(name) > 0 }) {
			return &finding{
				reason: reasons.NoSuchResource,
				text:   "and no group has " + nameResource(name),
				cure:   j.cureByNewGroup(d, bundle),
			}
		}
	}

	unlabelled := ray.Bundle{Resources: bundle.Resources}
	if len(fitting(j.pools, unlabelled)) > 0 {
		return &finding{
			reason: reasons.NoSuchLabels,
			text:   "and no group that is large enough has those labels",
			cure:   j.cureByLabels(),
		}
	}
	return &finding{
		reason: reasons.LargerThanAnyNode,
		text:   "and no node is that large: " + j.describeLargest(unlabelled),
		cure:   j.cureByNewGroup(d, bundle),
	}
}

func nameResource(name string) string {
	switch name {
	case "CPU", "GPU", "TPU":
		return "a " + name
	}
	return "the resource " + name
}

// describeLargest names the node that comes closest to a bundle in what it is most short of.
func (j *judge) describeLargest(bundle ray.Bundle) string {
	closeness := func(p pool) float64 {
		least := unknown
		for name, wanted := range bundle.Resources {
			least = min(least, p.amount(name)/wanted)
		}
		return least
	}
	largest := slices.MaxFunc(j.pools, func(a, b pool) int { return cmp.Compare(closeness(a), closeness(b)) })

	has := ray.Resources{}
	for name := range bundle.Resources {
		if amount := largest.amount(name); amount != unknown {
			has[name] = amount
		}
	}
	return fmt.Sprintf("the largest is %s, with %s", largest, has)
}

// whyNoPods is for a bundle that fits only groups which are kept empty.
func (j *judge) whyNoPods(bundle ray.Bundle) *finding {
	fits := fitting(j.pools, bundle)
	if slices.ContainsFunc(fits, func(p pool) bool { return p.most > 0 }) {
		return nil
	}

	// A group that is not suspended is the easier one to give pods.
	empty := fits[max(slices.IndexFunc(fits, func(p pool) bool { return !p.group.Suspended() }), 0)]
	why := &finding{reason: reasons.GroupHasNoPods, cure: j.cureByGrowth(empty)}
	switch {
	case empty.group.Suspended():
		why.text = fmt.Sprintf("and %s, which would fit, is suspended", empty)
	case j.autoscales():
		why.text = fmt.Sprintf("and %s, which would fit, has a maxReplicas of 0", empty)
	default:
		why.text = fmt.Sprintf("and %s, which would fit, has no replicas and no autoscaler", empty)
	}
	return why
}

// whyNotWhole checks only what any placement needs, so it may miss a placement group that cannot be packed.
func (j *judge) whyNotWhole(d ray.Demand) *finding {
	total := ray.Bundle{Resources: ray.Resources{}}
	for _, bundle := range d.Bundles {
		total.Count += bundle.Count
		for name, amount := range bundle.Resources {
			total.Resources[name] += amount * float64(bundle.Count)
		}
	}

	if d.Strategy == ray.StrictPack {
		if len(fitting(j.pools, total)) > 0 {
			return j.whyNoPods(total)
		}
		return &finding{
			reason: reasons.PlacementGroupTooLarge,
			text:   "and no node can hold all of that: " + j.describeLargest(total),
			cure:   j.cureByNewGroup(d, total),
		}
	}

	text, scarce := j.findShortage(d, total)
	if text == "" {
		return nil
	}
	cure := "Ask for fewer bundles."
	if workers := those(scarce, pool.isWorkers); len(workers) > 0 {
		cure = j.cureByGrowth(workers[0]) + " Or ask for fewer bundles."
	}
	return &finding{reason: reasons.PlacementGroupTooLarge, text: "and at its largest the cluster has " + text, cure: cure}
}

// findShortage says what the cluster has too little of for a placement group, and which pools have it.
func (j *judge) findShortage(d ray.Demand, total ray.Bundle) (string, []pool) {
	for _, bundle := range d.Bundles {
		fits := fitting(j.pools, bundle)
		room := atLargest(fits, func(p pool) float64 {
			if d.Strategy == ray.StrictSpread {
				return 1
			}
			return p.room(bundle)
		})
		if room < float64(bundle.Count) {
			return fmt.Sprintf("room for only %.0f x %s", room, bundle.Resources), fits
		}
	}

	useful := those(j.pools, func(p pool) bool {
		return slices.ContainsFunc(d.Bundles, func(bundle ray.Bundle) bool { return p.room(bundle) >= 1 })
	})
	nodes := atLargest(useful, func(pool) float64 { return 1 })
	if d.Strategy == ray.StrictSpread && nodes < float64(total.Count) {
		return fmt.Sprintf("nodes for only %.0f of the %d bundles", nodes, total.Count), useful
	}
	for _, name := range slices.Sorted(maps.Keys(total.Resources)) {
		amount := atLargest(useful, func(p pool) float64 { return p.amount(name) })
		if amount*(1+tolerance) < total.Resources[name] {
			return "only " + ray.Resources{name: amount}.String(), those(useful, func(p pool) bool { return p.amount(name) > 0 })
		}
	}
	return "", nil
}

// atLargest adds a measure up over all the nodes that some pools can have.
func atLargest(pools []pool, ofNode func(pool) float64) float64 {
	var sum float64
	for _, p := range pools {
		if p.most > 0 {
			sum += ofNode(p) * float64(p.most)
		}
	}
	return sum
}
