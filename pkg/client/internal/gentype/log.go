package gentype

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/heliostat/heliostat/pkg/client/decoding"
)

// logIfUndecodable reports an object in the way that client-go reports any error that it cannot return.
func logIfUndecodable(ctx context.Context, object runtime.Object) {
	if err := decoding.Check(object); err != nil {
		utilruntime.HandleErrorWithContext(ctx, err, "An object was passed on without its spec")
	}
}

// loggingWatch is used in place of watch.Filter, whose goroutine never ends if it holds an event at Stop.
type loggingWatch struct {
	events chan watch.Event
	stop   func()
}

func newLoggingWatch(ctx context.Context, source watch.Interface) watch.Interface {
	events := make(chan watch.Event)
	stopped := make(chan struct{})
	go func() {
		defer close(events)
		for event := range source.ResultChan() {
			logIfUndecodable(ctx, event.Object)
			select {
			case events <- event:
			case <-stopped:
				return
			}
		}
	}()

	stop := sync.OnceFunc(func() {
		close(stopped)
		source.Stop()
	})
	return &loggingWatch{events: events, stop: stop}
}

func (w *loggingWatch) ResultChan() <-chan watch.Event { return w.events }

func (w *loggingWatch) Stop() { w.stop() }
