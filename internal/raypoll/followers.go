package raypoll

import (
	"context"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
)

// follower holds what a controller and the goroutines that poll one head share: the order and the last report.
type follower[Order, Report any] struct {
	// ctx ends when the follower is stopped.
	ctx    context.Context
	cancel context.CancelFunc
	// wake has the controller look at the report.
	wake func()

	mutex  sync.Mutex
	order  Order
	report Report
}

func newFollower[Order, Report any](waker Waker, key types.NamespacedName, order Order) *follower[Order, Report] {
	ctx, cancel := context.WithCancel(ray.WithTenant(waker.Context, key.Namespace))
	return &follower[Order, Report]{
		ctx:    ctx,
		cancel: cancel,
		wake:   func() { waker.Wake(key) },
		order:  order,
	}
}

func (f *follower[Order, Report]) stop() { f.cancel() }

func (f *follower[Order, Report]) currentOrder() Order {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.order
}

func (f *follower[Order, Report]) setOrder(order Order) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.order = order
}

func (f *follower[Order, Report]) latest() Report {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.report
}

// publish edits the report, and wakes the controller if isNews finds the change worth it.
// A stopped follower publishes nothing, since all that it has to tell is that its call was cancelled.
func (f *follower[Order, Report]) publish(edit func(*Report), isNews func(before, after Report) bool) {
	if f.ctx.Err() != nil {
		return
	}

	f.mutex.Lock()
	before := f.report
	edit(&f.report)
	after := f.report
	f.mutex.Unlock()

	if isNews(before, after) {
		f.wake()
	}
}

func anyChange[Report any](before, after Report) bool { return !reflect.DeepEqual(before, after) }

// followers keeps what follows each of a controller's objects. Its zero value is ready for use.
type followers[F interface{ stop() }] struct {
	mutex sync.Mutex
	byKey map[types.NamespacedName]F
}

// get gives the zero F for a key that is not followed.
func (all *followers[F]) get(key types.NamespacedName) F {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	return all.byKey[key]
}

func (all *followers[F]) count() int {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	return len(all.byKey)
}

// update stores what next makes of a key's follower. It is for next to stop whatever it does not keep.
func (all *followers[F]) update(key types.NamespacedName, next func(old F) F) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.byKey == nil {
		all.byKey = map[types.NamespacedName]F{}
	}
	all.byKey[key] = next(all.byKey[key])
}

func (all *followers[F]) forget(key types.NamespacedName) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if old, ok := all.byKey[key]; ok {
		old.stop()
		delete(all.byKey, key)
	}
}
