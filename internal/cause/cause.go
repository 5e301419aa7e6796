// Package cause says why something is not as wanted, in a form that is ready for a condition or an event.
package cause

import (
	"fmt"

	"github.com/heliostat/heliostat/internal/clip"
)

// MaxLength bounds a message that quotes Kubernetes or Ray.
const MaxLength = 1000

// Cause is a reason from package reasons, and a message for people.
type Cause struct {
	Reason  string
	Message string
	Rank    Rank
}

// Rank orders causes: of several, the highest is reported.
type Rank int

// The ranks, lowest first.
const (
	// Waiting is for what only follows from another cause. It is the default.
	Waiting Rank = iota
	Starting
	Replaced
	// HeldByGang is for a pod that fits a node, and waits for one that does not.
	HeldByGang
	Pending
	Crashed
	CannotStart
	// NeedsUser is for what lasts until a person acts.
	NeedsUser
)

// New makes a cause of the lowest rank.
func New(reason, message string) *Cause {
	return &Cause{Reason: reason, Message: message}
}

// Newf is New with a format.
func Newf(reason, format string, args ...any) *Cause {
	return New(reason, fmt.Sprintf(format, args...))
}

// FromError makes a cause that quotes an error.
func FromError(reason string, err error) *Cause {
	return New(reason, clip.Text(err.Error(), MaxLength))
}

// Ranked gives a copy with another rank.
func (c Cause) Ranked(rank Rank) *Cause {
	c.Rank = rank
	return &c
}

// Leading picks the first of the highest causes. It passes over nil ones, and is nil if all are.
func Leading(causes ...*Cause) *Cause {
	var best *Cause
	for _, candidate := range causes {
		if candidate == nil {
			continue
		}
		if best == nil || candidate.Rank > best.Rank {
			best = candidate
		}
	}
	return best
}
