package raypool

import (
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/warmpool"
)

// mostCreations bounds one pass, so that a large pool holds no worker for long. The new clusters wake it for the rest.
const mostCreations = 25

// plan is what one pass does for a pool.
type plan struct {
	stock warmpool.Stock
	queue warmpool.Queue
	// size is the number of idle clusters to keep now: the spec's, or 0 once the pool has shrunk.
	size        int
	unusedSince *metav1.Time
	shrunk      bool
	// launching counts the jobs whose clusters are not to be replaced yet.
	launching int

	remove []warmpool.Rejected
	create int
	// heldBy is the refusal that keeps the writes from being tried in this pass.
	heldBy *cause.Cause
	alarm  alarm.Alarm
}

// planPool keeps size clusters on offer, and one more for each job that waits.
func planPool(s *snapshot) *plan {
	p := &plan{stock: warmpool.Survey(s.pool, s.clusters, s.now)}
	p.queue = warmpool.QueueOf(s.jobs, p.stock.Taken)
	p.alarm = p.stock.Changes
	p.planSize(s)
	p.countLaunching(s)

	// The clusters stay, so that undoing a bad edit costs no start.
	if len(s.findings.Faults) > 0 {
		return p
	}
	p.planWrites(int(ptr.Deref(s.pool.Spec.MaxClusters, math.MaxInt32)))

	hasWrites := p.create > 0 || len(p.remove) > 0
	if hasWrites && p.alarm.Await(s.refusal.RetryAt, s.now) {
		p.heldBy = &s.refusal.Cause
		p.create = 0
		p.remove = nil
	}
	return p
}

// planSize shrinks a pool that has not been used for shrinkAfterSeconds.
func (p *plan) planSize(s *snapshot) {
	pool := s.pool
	p.size = int(pool.Spec.Size)
	if pool.Spec.ShrinkAfterSeconds == nil || len(s.jobs) > 0 {
		return
	}

	p.unusedSince = pool.Status.UnusedSince
	if p.unusedSince == nil || pool.Status.ObservedGeneration != pool.Generation {
		p.unusedSince = new(metav1.NewTime(s.now).Rfc3339Copy())
	}
	patience := time.Duration(*pool.Spec.ShrinkAfterSeconds) * time.Second
	if !p.alarm.Await(p.unusedSince.Add(patience), s.now) {
		p.shrunk = true
		p.size = 0
	}
}

func (p *plan) planWrites(limit int) {
	stock := &p.stock
	offers := len(stock.Offers())
	waiting := len(p.queue)
	wanted := min(p.size+waiting, max(limit-len(stock.Taken), 0))

	// An ailing cluster stands in for a spare one while it may recover, but no job waits for it.
	spares := max(wanted-max(offers, waiting), 0)
	keptAiling := min(len(stock.Ailing), spares)
	p.remove = slices.Concat(stock.Unfit, stock.Ailing[keptAiling:], p.surplus(offers-wanted))

	// What is deleted takes up room until it has gone.
	room := limit - stock.Total()
	forWaitingJobs := min(waiting, wanted) - offers
	lacking := max(wanted-offers-keptAiling-p.launching, forWaitingJobs)
	p.create = max(min(lacking, room, mostCreations), 0)
}

// surplus picks offers to delete. The worst go first, and those that jobs are about to take go last.
func (p *plan) surplus(count int) []warmpool.Rejected {
	offers := p.stock.Offers()
	chosen := map[string]bool{}
	for _, name := range p.queue.Assign(offers) {
		chosen[name] = true
	}

	why := "the pool has more clusters than it needs"
	if p.shrunk {
		why = "no job has used the pool for shrinkAfterSeconds"
	}
	var unchosen, others []warmpool.Rejected
	for _, cluster := range slices.Backward(offers) {
		rejected := warmpool.Rejected{Cluster: cluster, Why: why}
		if chosen[cluster.Name] {
			others = append(others, rejected)
		} else {
			unchosen = append(unchosen, rejected)
		}
	}
	return slices.Concat(unchosen, others)[:max(count, 0)]
}
