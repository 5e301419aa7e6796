package raypoll

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
)

// Activity asks heads whether their clusters are in use, each on its own.
type Activity struct {
	Waker
	HTTP *http.Client

	mutex    sync.Mutex
	watchers map[types.NamespacedName]*watcher
}

type watcher struct {
	dashboard ray.Dashboard
	interval  time.Duration
	latest    ray.Activity
	cancel    context.CancelFunc
}

// ActivityOrder says which head to ask, and how often.
type ActivityOrder struct {
	Dashboard ray.Dashboard
	Interval  time.Duration
}

// Latest is the last answer to that very order. It sends nothing to Ray.
func (p *Activity) Latest(key types.NamespacedName, order ActivityOrder) ray.Activity {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	w := p.watchers[key]
	if w == nil || w.dashboard != order.Dashboard || w.interval != order.Interval {
		return ray.Activity{}
	}
	return w.latest
}

// Follow starts or changes the polling for a key.
func (p *Activity) Follow(key types.NamespacedName, order ActivityOrder) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if old := p.watchers[key]; old != nil {
		if old.dashboard == order.Dashboard && old.interval == order.Interval {
			return
		}
		old.cancel()
	}
	if p.watchers == nil {
		p.watchers = map[types.NamespacedName]*watcher{}
	}
	ctx, cancel := context.WithCancel(p.Context)
	p.watchers[key] = &watcher{dashboard: order.Dashboard, interval: order.Interval, cancel: cancel}
	go p.run(ctx, key, p.watchers[key])
}

// Forget ends the polling for a key.
func (p *Activity) Forget(key types.NamespacedName) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if old := p.watchers[key]; old != nil {
		old.cancel()
		delete(p.watchers, key)
	}
}

// run wakes the cluster at every answer, since a shutdown waits for a fresh one.
func (p *Activity) run(ctx context.Context, key types.NamespacedName, w *watcher) {
	for {
		answer := ray.Client{HTTP: p.HTTP, Dashboard: w.dashboard}.Activity(ctx)
		if ctx.Err() != nil {
			return
		}
		p.mutex.Lock()
		w.latest = answer
		p.mutex.Unlock()
		p.Wake(key)
		select {
		case <-ctx.Done():
			return
		case <-time.After(w.interval):
		}
	}
}
