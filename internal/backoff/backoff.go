// Package backoff paces the retries of refused writes and of failed reconciles.
package backoff

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/cause"
)

// The delay before a refused write is tried again doubles from FirstDelay to LongestDelay.
const (
	FirstDelay   = 500 * time.Millisecond
	LongestDelay = 30 * time.Second
)

// Doubling is the delay after the count-th failure in a row.
func Doubling(first, longest time.Duration, count int32) time.Duration {
	const mostDoublings = 20 // more could overflow
	doublings := min(max(count-1, 0), mostDoublings)
	return min(first<<doublings, longest)
}

// Refusal is the record of a write that keeps being refused. The zero value is a write that never was.
type Refusal struct {
	Cause   cause.Cause
	Count   int32
	RetryAt time.Time
}

// Again is the record after one more refusal. A try that an event brought forward does not lengthen the delay.
func (r Refusal) Again(why cause.Cause, now time.Time) Refusal {
	r.Cause = why
	if now.Before(r.RetryAt) {
		return r
	}
	r.Count++
	r.RetryAt = now.Add(Doubling(FirstDelay, LongestDelay, r.Count))
	return r
}

// ByObject keeps one Refusal for each object of a controller. The zero value is ready.
type ByObject struct {
	mutex   sync.Mutex
	records map[types.NamespacedName]record
}

type record struct {
	uid        types.UID
	generation int64
	refusal    Refusal
}

// Refused records a refusal, and returns when to try again. An edit of the object starts the count anew.
func (b *ByObject) Refused(object client.Object, why cause.Cause, now time.Time) time.Time {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.records == nil {
		b.records = map[types.NamespacedName]record{}
	}

	refusal := b.last(object).Again(why, now)
	b.records[client.ObjectKeyFromObject(object)] = record{
		uid:        object.GetUID(),
		generation: object.GetGeneration(),
		refusal:    refusal,
	}
	return refusal.RetryAt
}

// Last gives the record of an object. It is zero if nothing was refused since the object's last edit.
func (b *ByObject) Last(object client.Object) Refusal {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.last(object)
}

func (b *ByObject) last(object client.Object) Refusal {
	last := b.records[client.ObjectKeyFromObject(object)]
	if last.uid != object.GetUID() || last.generation != object.GetGeneration() {
		return Refusal{}
	}
	return last.refusal
}

// Forget ends the back-off of an object whose writes have succeeded, or that is gone.
func (b *ByObject) Forget(key types.NamespacedName) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	delete(b.records, key)
}
