package historyserver

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// maxWait is how long a request waits for its turn.
const maxWait = 10 * time.Second

// gate bounds how many requests do something at once, and keeps one namespace from taking every place.
type gate struct {
	all          chan struct{}
	perNamespace int

	lock sync.Mutex
	// byNamespace stays small, because only a namespace with a ticket gets into it.
	byNamespace map[string]chan struct{}
}

func newGate(inAll, perNamespace int) *gate {
	return &gate{all: make(chan struct{}, inAll), perNamespace: perNamespace, byNamespace: map[string]chan struct{}{}}
}

// enter waits for a place. The function that it returns gives the place up, and may be called more than once.
func (g *gate) enter(ctx context.Context, namespace string) (leave func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()

	own := g.placesOf(namespace)
	if err := take(ctx, own); err != nil {
		return nil, err
	}
	if err := take(ctx, g.all); err != nil {
		<-own
		return nil, err
	}
	return sync.OnceFunc(func() {
		<-g.all
		<-own
	}), nil
}

func (g *gate) placesOf(namespace string) chan struct{} {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.byNamespace[namespace] == nil {
		g.byNamespace[namespace] = make(chan struct{}, g.perNamespace)
	}
	return g.byNamespace[namespace]
}

func take(ctx context.Context, places chan struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return apierrors.NewTooManyRequests("the recorder is busy with other requests: try again", 1)
	}
}
