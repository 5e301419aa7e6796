package simulation

import (
	"context"
	"errors"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// lease is the leader's. It is kept apart from the store, where its two renewals a second would cost more than all else.
type lease struct {
	mutex   sync.Mutex
	record  resourcelock.LeaderElectionRecord
	version int
	leader  *replica
}

func (l *lease) holder() *replica {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.leader
}

// lock is one replica's way to the lease.
type lock struct {
	*replica
	// seen is the version that its next write is locked on.
	seen int
}

func (l *lock) Identity() string   { return l.identity }
func (l *lock) Describe() string   { return "the simulation's lease" }
func (l *lock) RecordEvent(string) {}

func (l *lock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	if err := l.reach(); err != nil {
		return nil, nil, err
	}
	l.lease.mutex.Lock()
	defer l.lease.mutex.Unlock()

	l.seen = l.lease.version
	record := l.lease.record
	// As in the real record, two renewals in one second look alike.
	raw := strconv.AppendInt([]byte(record.HolderIdentity), record.RenewTime.Unix(), 10)
	return &record, raw, nil
}

func (l *lock) Create(context.Context, resourcelock.LeaderElectionRecord) error {
	return apierrors.NewAlreadyExists(resourceOf("Lease"), "")
}

func (l *lock) Update(_ context.Context, record resourcelock.LeaderElectionRecord) error {
	if err := l.reach(); err != nil {
		return err
	}
	l.lease.mutex.Lock()
	defer l.lease.mutex.Unlock()
	if l.seen != l.lease.version {
		return apierrors.NewConflict(resourceOf("Lease"), "", errors.New("the object has been modified"))
	}

	l.lease.version++
	l.seen = l.lease.version
	l.lease.record = record
	switch {
	case record.HolderIdentity == "":
		l.lease.leader = nil
	case l.lease.leader != l.replica:
		l.lease.leader = l.replica
		l.note("%s leads", l.identity)
	}
	return nil
}

func (l *lock) reach() error {
	l.frozen.waitOut()
	if l.life.Err() != nil || l.cutOff.active() {
		return errLost
	}
	return nil
}
