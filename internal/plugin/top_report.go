package plugin

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/usage"
)

// The states of an object in `top`.
const (
	stateBusy      = "Busy"
	stateIdle      = "Idle"
	stateSuspended = "Suspended"
	stateUnknown   = "Unknown"
)

// topReport is the output of `top -o json`. Fields may only be added.
type topReport struct {
	Items []topItem `json:"items"`
	Total topTotal  `json:"total"`
}

type topItem struct {
	usage.Holder
	Pods int           `json:"pods"`
	Held usage.Amounts `json:"held"`
	// Used is nil unless all of the object's heads have answered.
	Used        *usage.Amounts `json:"used"`
	State       string         `json:"state"`
	IdleSeconds *int64         `json:"idleSeconds,omitempty"`
	Problem     string         `json:"problem,omitempty"`
}

type topTotal struct {
	Pods int           `json:"pods"`
	Held usage.Amounts `json:"held"`
	// Used leaves out the items whose use is unknown, which Unknown counts.
	Used    usage.Amounts `json:"used"`
	Unknown int           `json:"unknown"`
}

// newTopReport puts the objects that hold the most first.
func newTopReport(holdings map[usage.Holder]*usage.Holding, readings map[types.UID]reading, now time.Time) topReport {
	report := topReport{Items: []topItem{}}
	total := &report.Total
	for holder, holding := range holdings {
		item := newTopItem(holder, holding, readings, now)
		report.Items = append(report.Items, item)

		total.Pods += item.Pods
		total.Held = usage.Round(usage.Add(total.Held, item.Held))
		if item.Used == nil {
			total.Unknown++
		} else {
			total.Used = usage.Round(usage.Add(total.Used, *item.Used))
		}
	}

	slices.SortFunc(report.Items, func(a, b topItem) int {
		return cmp.Or(
			cmp.Compare(b.Held.GPU, a.Held.GPU),
			cmp.Compare(b.Held.CPU, a.Held.CPU),
			cmp.Compare(b.Held.MemoryGiB, a.Held.MemoryGiB),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Owner, b.Owner),
		)
	})
	return report
}

func newTopItem(holder usage.Holder, holding *usage.Holding, all map[types.UID]reading, now time.Time) topItem {
	item := topItem{Holder: holder, Pods: holding.Pods, Held: usage.Round(holding.Held), State: stateUnknown}
	if len(holding.Clusters) == 0 {
		item.Problem = "the cluster is gone, and its pods have yet to end"
		return item
	}

	var readings []reading
	for _, cluster := range holding.Clusters {
		if found, ok := all[cluster.UID]; ok {
			readings = append(readings, found)
			item.Problem = cmp.Or(item.Problem, found.problem)
		}
	}
	item.Used = totalUsed(readings)

	switch {
	case len(readings) == 0:
		item.State = stateSuspended
	case slices.ContainsFunc(readings, func(r reading) bool { return r.busy }):
		item.State = stateBusy
	case !slices.ContainsFunc(readings, func(r reading) bool { return r.idleSince.IsZero() }):
		latest := slices.MaxFunc(readings, func(a, b reading) int { return a.idleSince.Compare(b.idleSince) })
		item.State = stateIdle
		item.IdleSeconds = new(max(int64(now.Sub(latest.idleSince).Seconds()), 0))
	}
	return item
}

func totalUsed(readings []reading) *usage.Amounts {
	var total usage.Amounts
	for _, one := range readings {
		if one.used == nil {
			return nil
		}
		total = usage.Add(total, *one.used)
	}
	return new(usage.Round(total))
}
