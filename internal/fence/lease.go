package fence

import (
	"context"
	"fmt"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// Lease is the elector's lock. It tells a fence of each renewal, and is left alone once that has closed.
type Lease struct {
	// Interface is the real lock. Its requests must not go through the fence.
	resourcelock.Interface
	Fence *Fence
}

// Get closes the fence if the lease has been taken from this process. The elector would try to win it back, or,
// on its way out, release the new leader's lease.
func (l *Lease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	if err := l.Fence.Err(); err != nil {
		return nil, nil, err
	}
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		return nil, nil, err
	}

	hasLed := l.Fence.lastRenewal() != nil
	if hasLed && record.HolderIdentity != l.Identity() {
		l.Fence.close(fmt.Errorf("%w: its holder is now %q", ErrLost, record.HolderIdentity))
		return nil, nil, l.Fence.Err()
	}
	return record, raw, nil
}

// Create wins a lease that does not exist.
func (l *Lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

// Update wins, renews or releases the lease.
func (l *Lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *Lease) write(
	ctx context.Context,
	record resourcelock.LeaderElectionRecord,
	send func(context.Context, resourcelock.LeaderElectionRecord) error,
) error {
	if err := l.Fence.Err(); err != nil {
		return err
	}
	// A standby takes a released lease at once, so the writing has to stop first.
	if record.HolderIdentity != l.Identity() {
		l.Fence.close(errReleased)
		return send(ctx, record)
	}

	sent := l.Fence.now()
	if err := send(ctx, record); err != nil {
		return err
	}
	l.Fence.extend(sent)
	return l.Fence.Err()
}
