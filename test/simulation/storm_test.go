package simulation

import (
	"context"
	"slices"
	"time"
)

const (
	// stormLength is how long the random faults last, so that a run can converge.
	stormLength = 10 * time.Minute
	// longestLull is the most time between two blows.
	longestLull = time.Minute
)

var (
	leaderBlows = []fault{leaderFreezes, leaderIsCutOff}
	// unplannedBlows take pods away without asking their budgets.
	unplannedBlows = []fault{podCrashes, podIsPreempted, nodeIsCutOff, nodeReboots, nodeDies}

	blowMixes = [][]fault{
		leaderBlows,
		{nodeIsCutOff, nodeReboots, nodeDies},
		slices.Concat(leaderBlows, []fault{nodeIsDrained}),
		slices.Concat(leaderBlows, unplannedBlows, []fault{nodeIsDrained}),
		{podCrashes, podIsPreempted, nodeIsCutOff},
	}
)

// stormOf varies each setting with a period of its own, so that all their combinations come up.
func stormOf(seed uint64) weather {
	w := weather{
		seed:         seed,
		crashes:      0.02,
		failures:     0.15 * float64(1+seed%4),
		lag:          300 * time.Millisecond,
		longestStall: time.Duration(2+seed%7) * time.Second,
		blows:        blowMixes[(seed+3)%uint64(len(blowMixes))],
		throughProxy: seed%3 == 1,
		standby:      seed%11%3 == 0,
	}
	w.poolWriteDelay = time.Duration(seed%19%4) * 500 * time.Millisecond
	if seed%17%3 == 1 {
		w.snapshotTakes = time.Duration(seed%17) * 3 * time.Second
	}
	if seed%13 == 2 {
		w.crashes = 0
		w.failures = 0
	}
	return w
}

// leavesOperatorAlone is true of the weather in which the operator also has to be quick.
func (w weather) leavesOperatorAlone() bool {
	return w.crashAfter == 0 && w.crashes == 0 && w.failures == 0 && !slices.Contains(w.blows, leaderFreezes)
}

// isFair is true if nothing fails at all.
func (w weather) isFair() bool {
	return w.leavesOperatorAlone() && len(w.blows) == 0 && w.poolWriteDelay == 0
}

func (w weather) hasUnplannedBlows() bool {
	return slices.ContainsFunc(w.blows, func(blow fault) bool { return slices.Contains(unplannedBlows, blow) })
}

// storm strikes until its time is up, and returns once its last blow has played out.
func (r *run) storm(ctx context.Context) {
	end := time.Now().Add(stormLength)
	for sleep(ctx, r.between(0, longestLull)) && time.Now().Before(end) {
		if len(r.blows) > 0 {
			blow, _ := choose(r, r.blows)
			r.striking.Go(func() { r.strike(ctx, blow) })
		}
	}
	r.calm.Store(true)
	r.striking.Wait()
}

// strike returns when the blow is over. It does nothing if there is nothing to hit.
func (r *run) strike(ctx context.Context, blow fault) {
	if slices.Contains(leaderBlows, blow) {
		r.strikeLeader(ctx, blow)
		return
	}
	victim, found := choose(r, r.world.reachableProcesses())
	if !found {
		return
	}

	switch blow {
	case podCrashes:
		r.crashPod(victim.name)
	case podIsPreempted:
		r.preemptPod(victim.name)
	case nodeIsDrained:
		r.drain(ctx, victim.node)
	default:
		r.loseNode(ctx, victim.node, blow)
	}
}

// hit counts a blow, and notes it in the run's story.
func (r *run) hit(blow fault, victim string) {
	injected.add(blow)
	r.note("%s: %s", blow, victim)
}

func (r *run) roll() float64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.random.Float64()
}

func (r *run) happens(chance float64) bool { return !r.calm.Load() && r.roll() < chance }

func (r *run) between(least, most time.Duration) time.Duration {
	return least + time.Duration(r.roll()*float64(most-least))
}

func choose[T any](r *run, options []T) (T, bool) {
	if len(options) == 0 {
		return *new(T), false
	}
	return options[int(r.roll()*float64(len(options)))], true
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
