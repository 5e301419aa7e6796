// Package alarm keeps the earliest time at which a reconcile must look at its object again.
package alarm

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Alarm keeps the earliest time at which an object needs another look.
type Alarm struct{ Next time.Time }

// At asks for a look at a time. The zero time asks for none.
func (a *Alarm) At(when time.Time) {
	if !when.IsZero() && (a.Next.IsZero() || when.Before(a.Next)) {
		a.Next = when
	}
}

// Await asks for a look at a moment that is still to come, and reports whether there is anything to wait for.
func (a *Alarm) Await(moment, now time.Time) (waiting bool) {
	if !now.Before(moment) {
		return false
	}
	a.At(moment)
	return true
}

// Result asks the work queue for that look.
func (a *Alarm) Result(now time.Time) reconcile.Result {
	if a.Next.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(a.Next.Sub(now), time.Millisecond)}
}
