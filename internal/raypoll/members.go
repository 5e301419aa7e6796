package raypoll

import (
	"maps"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
)

const membersInterval = 3 * time.Second

// MembersOrder has the dashboard of each head that is to be asked, by the pod's name.
type MembersOrder map[string]ray.Dashboard

// Members asks the heads of a cluster that has several how many workers have joined each.
type Members struct {
	Waker
	HTTP *http.Client

	followers followers[*membersFollower]
}

type membersFollower = follower[MembersOrder, map[string]int]

// Latest has the count of each head that answered that very order. It sends nothing to Ray.
func (p *Members) Latest(key types.NamespacedName, order MembersOrder) map[string]int {
	f := p.followers.get(key)
	if f == nil || !maps.Equal(f.currentOrder(), order) {
		return nil
	}
	return f.latest()
}

// Follow starts asking, unless that order has been given already.
func (p *Members) Follow(key types.NamespacedName, order MembersOrder) {
	p.followers.update(key, func(old *membersFollower) *membersFollower {
		if old != nil && maps.Equal(old.currentOrder(), order) {
			return old
		}
		if old != nil {
			old.stop()
		}
		f := newFollower[MembersOrder, map[string]int](p.Waker, key, order)
		go p.run(f)
		return f
	})
}

// Forget ends the asking for a key.
func (p *Members) Forget(key types.NamespacedName) { p.followers.forget(key) }

func (p *Members) run(f *membersFollower) {
	poll(f.ctx, nil, func() time.Duration {
		counts := map[string]int{}
		for head, dashboard := range f.currentOrder() {
			workers, err := measuredClient(p.HTTP, dashboard).LiveWorkers(f.ctx)
			if err == nil {
				counts[head] = workers
			}
		}
		f.publish(func(stored *map[string]int) { *stored = counts }, anyChange)
		return membersInterval
	})
}
