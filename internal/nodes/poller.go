// Package nodes tells controllers the state of the few nodes that they follow. It polls those by name, because a
// watch would make the operator's work grow with the size of Kubernetes. While no node is followed, it costs nothing.
package nodes

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	interval = 5 * time.Second
	// forbiddenInterval is longer, since each refusal is a line in the API server's audit log.
	forbiddenInterval = 30 * time.Second
	readTimeout       = 10 * time.Second
	// jitter spreads the reads of nodes that were first followed together.
	jitter = 0.1
)

// Poller follows nodes for the objects of one controller. Each node is read once, however many objects follow it.
type Poller struct {
	// Live must not be a cache, which would hold every node.
	Live client.Reader
	// Context ends all polling, and Wake is called for each follower of a node that has changed. Source sets both.
	Context context.Context
	Wake    func(types.NamespacedName)

	mutex   sync.Mutex
	byName  map[string]*followed
	namesOf map[types.NamespacedName]sets.Set[string]
}

// followed is one node that is being polled.
type followed struct {
	stop      context.CancelFunc
	followers sets.Set[types.NamespacedName]
	state     State
}

// Source makes the poller live as long as the controller, which is as long as this process leads.
func (p *Poller) Source() source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		p.Context = ctx
		p.Wake = func(key types.NamespacedName) {
			queue.Add(reconcile.Request{NamespacedName: key})
		}
		return nil
	})
}

// Latest gives a node's state. It is the zero value for a node that nobody follows.
func (p *Poller) Latest(name string) State {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if node := p.byName[name]; node != nil {
		return node.state
	}
	return State{}
}

// Follow replaces the nodes that an object follows. It skips empty names, which unscheduled pods have.
// The object is woken once the state of a node that is new to it is known, and at each change.
func (p *Poller) Follow(key types.NamespacedName, names ...string) {
	wanted := sets.New(names...).Delete("")

	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.byName == nil {
		p.byName = map[string]*followed{}
		p.namesOf = map[types.NamespacedName]sets.Set[string]{}
	}

	for name := range p.namesOf[key].Difference(wanted) {
		p.leave(key, name)
	}
	for name := range wanted.Difference(p.namesOf[key]) {
		p.join(key, name)
	}

	if len(wanted) == 0 {
		delete(p.namesOf, key)
	} else {
		p.namesOf[key] = wanted
	}
}

// Forget has an object follow no node.
func (p *Poller) Forget(key types.NamespacedName) { p.Follow(key) }

func (p *Poller) join(key types.NamespacedName, name string) {
	node := p.byName[name]
	if node == nil {
		ctx, stop := context.WithCancel(p.Context)
		node = &followed{stop: stop, followers: sets.New[types.NamespacedName]()}
		p.byName[name] = node
		go p.poll(ctx, name, node)
	}
	node.followers.Insert(key)

	// The state may have come between the follower's call of Latest and now.
	if node.state != (State{}) {
		p.Wake(key)
	}
}

func (p *Poller) leave(key types.NamespacedName, name string) {
	node := p.byName[name]
	node.followers.Delete(key)
	if len(node.followers) == 0 {
		node.stop()
		delete(p.byName, name)
	}
}

// poll keeps the last state through a failed read, which says nothing about the node.
func (p *Poller) poll(ctx context.Context, name string, node *followed) {
	for ctx.Err() == nil {
		state, err := p.read(ctx, name)
		if err == nil {
			p.publish(node, state)
		}

		pause := interval
		if state.Forbidden {
			pause = forbiddenInterval
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(pause, jitter)):
		}
	}
}

func (p *Poller) read(ctx context.Context, name string) (State, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()

	node := &corev1.Node{}
	key := client.ObjectKey{Name: name}
	fromWatchCache := &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}}
	err := p.Live.Get(ctx, key, node, fromWatchCache)
	if apierrors.IsNotFound(err) {
		err = p.Live.Get(ctx, key, node) // the API server's cache may lack a new node
	}

	switch {
	case err == nil:
		return stateOf(node), nil
	case apierrors.IsNotFound(err):
		return State{Known: true, Gone: true}, nil
	case apierrors.IsForbidden(err):
		return State{Forbidden: true}, nil
	default:
		return State{}, err
	}
}

func (p *Poller) publish(node *followed, state State) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if node.state == state {
		return
	}
	node.state = state
	for key := range node.followers {
		p.Wake(key)
	}
}
