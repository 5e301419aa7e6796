package raypoll

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
)

// ActivityOrder says which head to ask, and how often.
type ActivityOrder struct {
	Dashboard ray.Dashboard
	Interval  time.Duration
}

// Activity asks heads whether their clusters are in use.
type Activity struct {
	Waker
	HTTP *http.Client

	followers followers[*activityFollower]
}

type activityFollower = follower[ActivityOrder, ray.Activity]

// Latest is the last answer to that very order. It sends nothing to Ray.
func (p *Activity) Latest(key types.NamespacedName, order ActivityOrder) ray.Activity {
	f := p.followers.get(key)
	if f == nil || f.currentOrder() != order {
		return ray.Activity{}
	}
	return f.latest()
}

// Follow starts or changes the polling for a key.
func (p *Activity) Follow(key types.NamespacedName, order ActivityOrder) {
	p.followers.update(key, func(old *activityFollower) *activityFollower {
		if old != nil && old.currentOrder() == order {
			return old
		}
		if old != nil {
			old.stop()
		}
		f := newFollower[ActivityOrder, ray.Activity](p.Waker, key, order)
		go p.run(f)
		return f
	})
}

// Forget ends the polling for a key.
func (p *Activity) Forget(key types.NamespacedName) { p.followers.forget(key) }

func (p *Activity) run(f *activityFollower) {
	order := f.currentOrder()
	client := measuredClient(p.HTTP, order.Dashboard)

	poll(f.ctx, nil, func() time.Duration {
		answer := client.Activity(f.ctx)
		f.publish(func(stored *ray.Activity) { *stored = answer }, everyAnswer)
		return order.Interval
	})
}

// everyAnswer is news to a cluster, since its shutdown waits for a fresh one.
func everyAnswer(_, _ ray.Activity) bool { return true }
