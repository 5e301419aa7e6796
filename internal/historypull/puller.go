// Package historypull copies what Ray knows of an attempt into the history: its lists, its logs and its output.
package historypull

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/ray"
)

// Depth is how much a pull takes.
type Depth int

// The values of Depth. Each takes what the one before it does.
const (
	// Cheap takes jobs, nodes, usage, drivers' logs, and the output once the job has ended. It suits every 15 to 30 s.
	Cheap Depth = iota
	// Heavy adds actors, tasks and the other logs. It suits every minute, since it spaces out what costs a head much.
	Heavy
	// Last is for the end of a job or a cluster. It takes everything, whatever that costs, and may be repeated.
	Last
)

// ErrNewSession says that the head has started afresh since the last pull. Nothing of the new session was stored.
var ErrNewSession = errors.New("the head has been restarted, and Ray has forgotten the attempt")

// Result is what a pull has found.
type Result struct {
	// State is nil until the head has answered once. On a quiet cluster only its Pulled changes.
	State *history.RayState
	// Used is the load on the cluster's pods. It is nil if Ray did not say, and for a job on a shared cluster.
	Used *rayv1.ResourceAmounts
	// Mask hides the source's secret values, and those of every job that Ray has told of.
	Mask *mask.Stream
}

// Puller is shared by all attempts, so that its bounds on memory hold for the whole process.
type Puller struct {
	store   *historystore.Store
	budgets Budgets
	memory  *memory
}

// New makes a Puller.
func New(store *historystore.Store, budgets Budgets) *Puller {
	return &Puller{store: store, budgets: budgets.withDefaults(), memory: newMemory()}
}

// Attempt pulls one attempt. Keep it between pulls, and make one pull at a time.
// A restart loses nothing of it that the store or Ray cannot tell again.
type Attempt struct {
	store   *historystore.Store
	budgets Budgets
	memory  *memory

	at historystore.Attempt
	// state is nil until the head has answered. Its Cuts are in cuts.
	state   *history.RayState
	cuts    *cuts
	secrets secrets
	lists   lists
	// catalog is nil until what is stored has been read.
	catalog *catalog
	logs    logs
	// hasOutput tells that the output of a job that has ended needs no further pull.
	hasOutput bool
	// changes counts the writes that tell of something that the cluster has done.
	changes atomic.Int64
}

// Attempt goes on from what is stored. The state is the last Result's, or nil. Store the record before the first pull.
func (p *Puller) Attempt(at historystore.Attempt, state *history.RayState) *Attempt {
	a := &Attempt{store: p.store, budgets: p.budgets, memory: p.memory, at: at, cuts: &cuts{}, lists: newLists()}
	if state != nil {
		a.state = new(*state)
		a.cuts.list = slices.Clone(state.Cuts)
	}
	return a
}

// Pull stores what is new. It returns by the context's deadline, and what it has copied by then is kept.
// The Result counts even if there is an error.
func (a *Attempt) Pull(ctx context.Context, source Source, depth Depth) (Result, error) {
	p := &pull{Attempt: a, source: source, depth: depth}
	err := p.run(ray.WithTenant(ctx, a.at.Namespace))

	result := Result{Used: p.used, Mask: p.mask}
	if a.state != nil {
		result.State = new(*a.state)
		result.State.Cuts = a.cuts.all()
	}
	return result, err
}
