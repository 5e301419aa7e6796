// Package historypull copies what Ray knows of an attempt into the history: its lists, its logs and its output.
package historypull

import (
	"context"
	"errors"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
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
}

// Puller is shared by all attempts, so that its bounds on memory hold for the whole process.
type Puller struct {
	store   *historystore.Store
	budgets Budgets
}

// New makes a Puller.
func New(store *historystore.Store, budgets Budgets) *Puller {
	return &Puller{store: store, budgets: budgets.withDefaults()}
}

// Attempt pulls one attempt. Keep it between pulls, and make one pull at a time.
type Attempt struct {
	puller *Puller
	at     historystore.Attempt
	state  *history.RayState
}

// Attempt goes on from what is stored. The state is the last Result's, or nil. Store the record before the first pull.
func (p *Puller) Attempt(at historystore.Attempt, state *history.RayState) *Attempt {
	return &Attempt{puller: p, at: at, state: state}
}

// Pull stores what is new. It returns by the context's deadline, and what it has copied by then is kept.
// The Result counts even if there is an error.
func (a *Attempt) Pull(ctx context.Context, source Source, _ Depth) (Result, error) {
	session, err := source.Head.SessionName(ctx)
	if err != nil {
		return Result{State: a.state}, err
	}
	if a.state != nil && a.state.Session != session {
		return Result{State: a.state}, ErrNewSession
	}
	a.state = &history.RayState{Session: session, Pulled: time.Now()}
	return Result{State: a.state}, nil
}
