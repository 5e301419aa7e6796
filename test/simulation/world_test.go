package simulation

import (
	"context"
	"math"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/alarm"
)

// world is the rest of Kubernetes, and the processes on its nodes.
type world struct {
	*run

	// mutex is held for each step and each blow. It must not be taken with the store locked.
	mutex     sync.Mutex
	nodes     []*node
	processes []*process
	// alarm is when the world next changes by itself.
	alarm alarm.Alarm
	// disturbed asks for a step after a change that the store does not show.
	disturbed chan struct{}

	// byAddress has every process that has ever run, and heads the latest head of each cluster. They need no mutex.
	byAddress sync.Map
	heads     sync.Map
}

func newWorld(r *run) *world {
	w := &world{run: r, disturbed: make(chan struct{}, 1)}
	for range 3 {
		w.addNode()
	}
	return w
}

// turn takes a step a second after each change.
func (w *world) turn(ctx context.Context) {
	for sleep(ctx, time.Second) {
		_, changed := w.store.since(anyKind, math.MaxInt32)
		var due <-chan time.Time
		if next := w.step(); !next.IsZero() {
			due = time.After(time.Until(next) - time.Second)
		}
		select {
		case <-changed:
		case <-w.disturbed:
		case <-due:
		case <-ctx.Done():
		}
	}
}

func (w *world) step() (next time.Time) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.alarm = alarm.Alarm{}

	collectGarbage(w.store)
	w.watchNodes()
	w.runJobs()
	w.schedulePods()
	w.runKubelets()
	w.runRay()
	w.publishEndpoints()
	w.acceptRoutes()
	return w.alarm.Next
}

// disturb changes the world between two steps.
func (w *world) disturb(change func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change()
	select {
	case w.disturbed <- struct{}{}:
	default: // a step is due already
	}
}

// reached reports whether a moment has come, and if not asks for a step then.
func (w *world) reached(moment time.Time) bool { return !w.alarm.Await(moment, time.Now()) }

func collectGarbage(s *store) {
	all := s.all(anyKind)
	exists := map[types.UID]bool{}
	for _, o := range all {
		exists[o.GetUID()] = true
	}
	for _, o := range all {
		if owners := o.GetOwnerReferences(); len(owners) > 0 && !exists[owners[0].UID] {
			// It may have got another owner since, or given way to a namesake.
			_, _ = s.remove(o.GetKind(), o.GetName(), *metav1.NewRVDeletionPrecondition(o.GetResourceVersion()))
		}
	}
}

// add creates an object as a controller of Kubernetes' own would.
func (w *world) add(apiVersion, kind string, pointer any) *object {
	o := newObject(fieldsOf(pointer))
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	return must(w.store.create(o, metav1.CreateOptions{}))
}

func (w *world) acceptRoutes() {
	for _, kind := range []string{"Gateway", "HTTPRoute"} {
		for _, o := range w.store.all(kind) {
			var conditions []any
			for _, condition := range []string{"Accepted", "Programmed", "ResolvedRefs"} {
				conditions = append(conditions, fields{"type": condition, "status": "True", "observedGeneration": o.GetGeneration()})
			}
			parent := fields{"parentRef": fields{"name": "s-gateway"}, "conditions": conditions}
			w.store.patch(kind, o, fields{"status": fields{"conditions": conditions, "parents": []any{parent}}})
		}
	}
}
