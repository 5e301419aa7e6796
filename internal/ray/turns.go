package ray

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Few answers of which much is kept are read at a time, which bounds their sum. A head that stalls holds its turn
// until its call times out, so one tenant gets only a part of the turns.
const (
	turnsInAll     = 8
	turnsPerTenant = 2
)

var errNoTurn = errors.New("the dashboard's answer is large, and the operator was busy with other large ones")

var largeAnswers = newTurns(turnsInAll)

type tenantKey struct{}

// WithTenant names whose share of the operator the calls under a context use.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

type turns struct {
	all      *semaphore.Weighted
	mutex    sync.Mutex
	byTenant map[string]*tenantTurns
}

func newTurns(inAll int64) *turns {
	return &turns{all: semaphore.NewWeighted(inAll), byTenant: map[string]*tenantTurns{}}
}

type tenantTurns struct {
	*semaphore.Weighted
	// callers have a turn, or wait for one.
	callers int
}

// take waits for a turn, and gives the function that ends it.
func (t *turns) take(ctx context.Context) (end func(), err error) {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	own := t.join(tenant)
	if err := own.Acquire(ctx, 1); err != nil {
		t.leave(tenant)
		return nil, errNoTurn
	}
	endOwn := func() {
		own.Release(1)
		t.leave(tenant)
	}

	if err := t.all.Acquire(ctx, 1); err != nil {
		endOwn()
		return nil, errNoTurn
	}
	return func() {
		t.all.Release(1)
		endOwn()
	}, nil
}

func (t *turns) join(tenant string) *tenantTurns {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.byTenant[tenant] == nil {
		t.byTenant[tenant] = &tenantTurns{Weighted: semaphore.NewWeighted(turnsPerTenant)}
	}
	t.byTenant[tenant].callers++
	return t.byTenant[tenant]
}

func (t *turns) leave(tenant string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.byTenant[tenant].callers--
	if t.byTenant[tenant].callers == 0 {
		delete(t.byTenant, tenant)
	}
}
