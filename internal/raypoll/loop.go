// Package raypoll asks Ray in the background, so that no reconcile waits for it.
//
// The pollers are Jobs, Outputs, Serve, Demands, Activity, Versions and Members. A controller gives one an order with
// Follow, and reads the last report with Latest. Each order has a follower with its own goroutines, so a head that
// hangs delays no other.
package raypoll

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// finished is the pause with which a round ends its loop.
const finished time.Duration = -1

// poll runs a round at once, and again after each pause that the round returns, until the context ends.
// A signal on hurry, which may be nil, cuts a pause short.
func poll(ctx context.Context, hurry <-chan struct{}, round func() time.Duration) {
	for ctx.Err() == nil {
		pause := round()
		if pause == finished {
			return
		}
		select {
		case <-ctx.Done():
		case <-hurry:
		case <-time.After(pause):
		}
	}
}

// Waker ties a poller to its controller.
type Waker struct {
	// Context ends all polling.
	Context context.Context
	// Wake is called when the report for a key has changed.
	Wake func(types.NamespacedName)
}

// Source makes the poller live as long as the controller, which is as long as this process leads.
func (w *Waker) Source() source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		w.Context = ctx
		w.Wake = func(key types.NamespacedName) {
			queue.Add(reconcile.Request{NamespacedName: key})
		}
		return nil
	})
}
