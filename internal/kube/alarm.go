package kube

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

// Passed reports whether a moment has come, and otherwise asks to be woken for it.
func (a *Alarm) Passed(moment, now time.Time) bool {
	if now.Before(moment) {
		a.At(moment)
	}
	return !now.Before(moment)
}

// Result asks the work queue for that look.
func (a *Alarm) Result(now time.Time) reconcile.Result {
	if a.Next.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(a.Next.Sub(now), time.Millisecond)}
}
