package rayjob

import (
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/usage"
)

// gatherRises is how long after the last count a rise in what is held waits for another write to share.
// That loses nothing, because a pod tells when it started.
const gatherRises = 10 * time.Second

// countUsage brings the resource-seconds up to date when what the job holds has changed, and at the job's end.
// It is the plan's last step, since it asks whether the status is to be written anyway.
func (p *planner) countUsage() {
	stored := &p.job.Status
	if finished(stored) {
		return
	}
	meter := ptr.Deref(stored.ResourceMeter, rayv1.ResourceMeter{})
	if finished(p.status) {
		if stored.ResourceMeter != nil || !rayspec.SharesCluster(p.spec) {
			p.advanceMeter(meter, usage.Amounts{})
		}
		return
	}

	held := usage.Round(usage.Held(p.ownPods...))
	if held == meter.Held {
		return
	}
	canWait := !usage.Fell(meter.Held, held) && equality.Semantic.DeepEqual(stored, p.status)
	if canWait && p.alarm.Await(meter.Time.Add(gatherRises), p.now) {
		return
	}
	p.advanceMeter(meter, held)
}

// advanceMeter counts up to the present, and notes what is held from now on.
func (p *planner) advanceMeter(meter rayv1.ResourceMeter, held usage.Amounts) {
	now := *p.timestamp()
	before := ptr.Deref(p.job.Status.ResourceSeconds, usage.Amounts{})
	p.status.ResourceSeconds = new(usage.Round(usage.Add(before, usage.Since(meter, p.ownPods, now.Time))))
	p.status.ResourceMeter = &rayv1.ResourceMeter{Time: now, Held: held}
}
