package historydraft

import (
	"cmp"
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/usage"
)

const maxSamples = 360

// NoteHeld adds a sample if the pods hold something other than they did.
func (d *Draft) NoteHeld(held usage.Amounts, now time.Time) {
	var last history.Sample
	if len(d.Usage) > 0 {
		last = d.Usage[len(d.Usage)-1]
	}
	if held == last.Held {
		return
	}

	sample := history.Sample{Time: now.UTC(), Held: held}
	if held != (usage.Amounts{}) {
		sample.Used = last.Used
	}
	d.addSample(sample)
}

// NoteUsed adds a sample of the load, which is nil if Ray did not say.
func (d *Draft) NoteUsed(used *usage.Amounts, now time.Time) {
	if len(d.Usage) == 0 {
		return
	}
	last := d.Usage[len(d.Usage)-1]
	holdsNothing := last.Held == (usage.Amounts{})
	if holdsNothing || (used == nil && last.Used == nil) {
		return
	}
	d.addSample(history.Sample{Time: now.UTC(), Held: last.Held, Used: used})
}

// addSample makes room by merging the two neighbours that cover the least time, so a long run is sampled evenly.
func (d *Draft) addSample(sample history.Sample) {
	d.Usage = append(d.Usage, sample)
	if len(d.Usage) <= maxSamples {
		return
	}

	covered := func(from, samples int) time.Duration { return d.Usage[from+samples].Time.Sub(d.Usage[from].Time) }
	at := 0
	for i := range len(d.Usage) - 2 {
		if covered(i, 2) < covered(at, 2) {
			at = i
		}
	}

	first := &d.Usage[at]
	second := d.Usage[at+1]
	share := float64(covered(at, 1)) / float64(max(covered(at, 2), 1))
	first.Held = mean(first.Held, second.Held, share)
	if first.Used != nil && second.Used != nil {
		first.Used = new(mean(*first.Used, *second.Used, share))
	}
	first.Used = cmp.Or(first.Used, second.Used)
	d.Usage = slices.Delete(d.Usage, at+1, at+2)
}

// mean gives a its share, and b the rest.
func mean(a, b usage.Amounts, share float64) usage.Amounts {
	return usage.Round(usage.Amounts{
		CPU:       a.CPU*share + b.CPU*(1-share),
		GPU:       a.GPU*share + b.GPU*(1-share),
		MemoryGiB: a.MemoryGiB*share + b.MemoryGiB*(1-share),
	})
}
