// Package simulation runs the whole operator against an API server, a Kubernetes and a Ray that are all in memory,
// on a virtual clock, while things go wrong. A seed fixes the faults' dice; Go's scheduler still varies between runs.
package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/test/fixture"
)

var (
	stride = flag.Int64("stride", 16, "Crash after every so-manieth write. 1 is every write.")
	seeds  = flag.Uint64("seeds", 2, "The most storms for each scenario.")
	quota  = flag.Int("faults", 0, "End the storms once more than so many faults have been injected, and fail if they have not.")
	story  = flag.Bool("story", false, "Tell the story of every run, and not only of those that fail.")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		*stride = 64
		*seeds = 1
	}

	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil // one of them sleeps by the real clock
	debug.SetGCPercent(1000)        // little is live, and collecting it took a fifth of the time
	code := m.Run()
	fmt.Print(&injected)
	os.Exit(code)
}

func scenarioNames() []string { return slices.Sorted(maps.Keys(scenarios)) }

func keepsPromises(t *testing.T, name string, s scenario, w weather) (writes int64) {
	t.Run(name, func(t *testing.T) {
		result := simulate(t, s, w)
		writes = result.writes
		if !assert.Empty(t, result.broken) || *story {
			t.Log("\n" + result.story())
		}
	})
	return writes
}

func TestCrashAfterEachWrite(t *testing.T) {
	for _, name := range scenarioNames() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			writes := keepsPromises(t, "none", scenarios[name], weather{})
			t.Log(writes, "writes")
			for write := (*stride + 1) / 2; write <= writes; write += *stride {
				w := weather{seed: uint64(write), crashAfter: write, lag: 300 * time.Millisecond, throughProxy: write%3 == 0}
				w.poolWriteDelay = w.lag
				keepsPromises(t, fmt.Sprint(write), scenarios[name], w)
			}
		})
	}
}

// TestStorms gives every scenario each seed in turn, so that all have had as many when the quota is reached.
func TestStorms(t *testing.T) {
	enough := func() bool { return *quota > 0 && injected.total() > *quota }
	var storms errgroup.Group
	storms.SetLimit(runtime.GOMAXPROCS(0))

	seed := uint64(0)
	for ; seed < *seeds && !enough(); seed++ {
		w := stormOf(seed)
		for _, name := range scenarioNames() {
			storms.Go(func() error {
				keepsPromises(t, fmt.Sprint(name, "/", w.seed), scenarios[name], w)
				return nil
			})
		}
	}
	_ = storms.Wait()

	if *quota > 0 {
		fmt.Println(seed, "storms for each of", len(scenarios), "scenarios")
		assert.True(t, enough(), "only %d faults were injected, and more than %d were asked for", injected.total(), *quota)
	}
}

func TestTheSimulationCanFail(t *testing.T) {
	grow := func(r *run) func() {
		r.CreateCluster()
		time.Sleep(time.Minute)
		r.Edit(fixture.Replicas(8))
		time.Sleep(time.Minute)
		return nil
	}
	// Now and then one operator sees the other's pods in time, and nothing breaks.
	breaksAPromise := func(seed uint64) bool {
		twoOperators := weather{seed: seed, standby: true, noLease: true, lag: time.Second}
		return len(simulate(t, scenario{play: grow}, twoOperators).broken) > 0
	}
	assert.True(t, slices.ContainsFunc([]uint64{0, 1, 2, 3, 4}, breaksAPromise))
}
