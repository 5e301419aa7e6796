package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
)

// run is one scenario under one weather, on a clock of its own.
type run struct {
	*driver.Driver
	weather
	store *store
	world *world
	lease lease
	past  past

	began time.Time
	calm  atomic.Bool
	// outage fails every call but those for the lease and the watches.
	outage atomic.Bool
	// history is the setting with which the next replica starts.
	history atomic.Bool
	// mustServe is true while the service "s" has to answer every request.
	mustServe atomic.Bool
	// striking waits for the blows that are under way, and stormOver for the last of them.
	striking  sync.WaitGroup
	stormOver chan struct{}
	// writes counts the operator's, to Kubernetes and to Ray.
	writes atomic.Int64
	// lives counts the replicas that have been started.
	lives atomic.Int64

	mutex  sync.Mutex
	random *rand.Rand
	broken []string
	notes  []note
}

// outcome is what a run leaves behind.
type outcome struct {
	writes int64
	broken []string
	// story tells what happened, in order.
	story func() string
}

func simulate(t *testing.T, s scenario, w weather) outcome {
	w.blows = slices.DeleteFunc(slices.Clone(w.blows), func(blow fault) bool { return slices.Contains(s.spared, blow) })
	r := &run{weather: w, random: rand.New(rand.NewPCG(w.seed, 0))}
	// A failed requirement ends this goroutine too.
	defer func() {
		if t.Failed() {
			t.Logf("Broken promises: %q\n%s", r.broken, r.story())
		}
	}()
	synctest.Test(t, func(t *testing.T) { r.play(t, s) })
	return outcome{writes: r.writes.Load(), broken: r.broken, story: r.story}
}

func (r *run) play(t *testing.T, s scenario) {
	r.began = time.Now()
	r.past.mostPods = map[string]int{}
	r.past.clustersMade = map[string]int64{}
	r.store = newStore(r.checkChange)
	if r.noClusterLocks {
		r.store.unlocked = rayv1.KindRayCluster
	}
	r.world = newWorld(r)
	r.stormOver = make(chan struct{})
	r.Driver = &driver.Driver{T: t, Client: newUserClient(r.store), Namespace: "ns", Name: "c", Patience: 20 * time.Minute}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	defer func() {
		cancel()
		running.Wait()
		time.Sleep(time.Hour) // for whatever is still on a timer
	}()
	running.Go(func() { r.world.turn(ctx) })
	if r.snapshotTakes > 0 {
		r.history.Store(true)
		running.Go(func() { r.runRecorder(ctx) })
	}
	running.Go(func() { r.keepOperatorRunning(ctx) })
	if r.standby {
		running.Go(func() { r.keepOperatorRunning(ctx) })
	}
	running.Go(func() {
		r.storm(ctx)
		close(r.stormOver)
	})

	converged := s.play(r)
	if converged != nil {
		r.checkEnd(converged)
	}
}

// checkEnd checks convergence, then silence, and then that deleting the objects leaves nothing.
func (r *run) checkEnd(converged func()) {
	<-r.stormOver
	time.Sleep(11 * time.Minute) // a pod's failure stays in status for ten
	converged()

	before := r.writes.Load()
	time.Sleep(6 * time.Minute)
	after := r.writes.Load()
	crashed := before < r.crashAfter && r.crashAfter <= after
	if after != before && !crashed {
		r.broke("%d writes after everything had settled", after-before)
	}
	r.checkPodCounts()

	// A Job cannot end while its pod is on a dead node, though nothing runs there.
	r.world.deleteDeadNodes()
	time.Sleep(time.Minute)
	r.checkSubmittersEnded()

	for _, o := range r.store.all(anyKind) {
		if strings.HasPrefix(o.GetKind(), "Ray") && len(o.GetOwnerReferences()) == 0 {
			r.Delete(o.DeepCopy())
		}
	}
	time.Sleep(3 * time.Minute)
	for _, o := range r.store.all(anyKind) {
		if o.GetKind() != "Node" {
			r.broke("%s %s has leaked", o.GetKind(), o.GetName())
		}
	}
}

func (r *run) broke(format string, args ...any) {
	promise := fmt.Sprintf(format, args...)
	r.mutex.Lock()
	isNew := !slices.Contains(r.broken, promise)
	if isNew {
		r.broken = append(r.broken, promise)
	}
	r.mutex.Unlock()

	if isNew {
		r.note("BROKEN: %s", promise)
	}
}
