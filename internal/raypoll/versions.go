package raypoll

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// The pause between tries grows fourfold from the first to the last. A head that has not answered by then has no
// dashboard, or none that the operator may reach, and is left alone.
const (
	firstVersionPause  = 4 * time.Second
	lastVersionPause   = 64 * time.Second
	versionPauseGrowth = 4
)

// VersionOrder says which head to ask.
type VersionOrder struct {
	Dashboard ray.Dashboard
	Head      types.UID
	// WarmUp has the head get ready for its first job as well.
	WarmUp bool
}

// Versions asks each head once which Ray it runs.
type Versions struct {
	Waker
	HTTP *http.Client

	followers followers[*versionFollower]
}

type versionFollower = follower[VersionOrder, string]

// Latest is the answer to that very order, or empty. It sends nothing to Ray.
func (p *Versions) Latest(key types.NamespacedName, order VersionOrder) string {
	f := p.followers.get(key)
	if f == nil || f.currentOrder() != order {
		return ""
	}
	return f.latest()
}

// Follow starts asking, unless that order has been given already.
func (p *Versions) Follow(key types.NamespacedName, order VersionOrder) {
	p.followers.update(key, func(old *versionFollower) *versionFollower {
		if old != nil && old.currentOrder() == order {
			return old
		}
		if old != nil {
			old.stop()
		}
		f := newFollower[VersionOrder, string](p.Waker, key, order)
		p.start(f)
		return f
	})
}

// Forget ends the asking for a key.
func (p *Versions) Forget(key types.NamespacedName) { p.followers.forget(key) }

func (p *Versions) start(f *versionFollower) {
	client := measuredClient(p.HTTP, f.currentOrder().Dashboard)
	pause := firstVersionPause / versionPauseGrowth

	pollSeldom(f.ctx, 0, func() time.Duration {
		version, err := client.Version(f.ctx)
		if err == nil {
			// The version comes second, since the order ends once that is stored.
			if f.currentOrder().WarmUp && rayspec.Version(version).Has(rayspec.LabelSelectorOfJob) {
				client.WarmUpJobs(f.ctx)
			}
			f.publish(func(stored *string) { *stored = version }, anyChange)
			return finished
		}
		pause *= versionPauseGrowth
		if pause > lastVersionPause {
			return finished
		}
		return pause
	})
}
