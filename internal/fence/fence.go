// Package fence keeps a process from writing unless it is sure that it still holds the leader's lease.
//
// client-go's elector only stops a leader that has tried for ten seconds to renew. A process that was frozen starts
// those ten seconds when it thaws, and by then another may lead. So each write asks how old the last renewal is.
package fence

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// LeaseDuration is how long a standby waits, from when it saw the lease change, before it takes it.
	LeaseDuration = 15 * time.Second

	// Term is how long a renewal lets the leader write, from before it was sent. A standby compares renewals by the
	// whole second, so it may take the lease a second early. That leaves two seconds for a write to arrive.
	// A shorter term would fail the writes that wait out an admission webhook's default ten seconds.
	Term = 12 * time.Second
)

var (
	// ErrLost is the cause of a fence that has closed against this process's will.
	ErrLost = errors.New("this operator has lost the leader's lease")

	errReleased   = errors.New("this operator has released the leader's lease")
	errNotLeading = errors.New("this operator does not hold the leader's lease")
)

// Fence opens when the lease is won. Once it has closed it never opens again, because the process's memory
// knows nothing of what another leader did in between.
type Fence struct {
	now    func() moment
	closed context.Context
	close  context.CancelCauseFunc

	mutex sync.Mutex
	// renewed is when the last successful renewal was sent. It and expiry are nil until the lease is won.
	renewed *moment
	expiry  *time.Timer
}

// New makes the fence of a process that does not lead yet.
func New() *Fence {
	closed, closeWith := context.WithCancelCause(context.Background())
	return &Fence{now: readClocks, closed: closed, close: closeWith}
}

// Closed signals that this process will never write again.
func (f *Fence) Closed() <-chan struct{} { return f.closed.Done() }

// Err is why the fence has closed, or nil. It reads the clocks, since a timer fires too late after a freeze.
func (f *Fence) Err() error {
	_, err := f.timeLeft()
	if errors.Is(err, errNotLeading) {
		return nil
	}
	return err
}

// timeLeft is the rest of the term. It closes the fence if there is none.
func (f *Fence) timeLeft() (time.Duration, error) {
	renewed := f.lastRenewal()
	if renewed == nil {
		return 0, errNotLeading
	}

	age := f.now().since(*renewed)
	if age >= Term {
		f.close(fmt.Errorf("%w: it was last renewed %s ago", ErrLost, age.Round(time.Second)))
	}
	return Term - age, context.Cause(f.closed)
}

func (f *Fence) lastRenewal() *moment {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.renewed
}

// extend starts a term from when a successful renewal was sent, unless the last term ended before the answer came.
func (f *Fence) extend(sent moment) {
	if f.Err() != nil {
		return
	}
	left := Term - f.now().since(sent)

	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.renewed = &sent
	if f.expiry == nil {
		f.expiry = time.AfterFunc(left, func() { _ = f.Err() })
	} else {
		f.expiry.Reset(left)
	}
}
