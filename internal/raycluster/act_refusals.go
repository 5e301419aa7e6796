package raycluster

import (
	"context"
	"maps"
	"time"

	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
)

// record notes how a task went. A refusal is announced once, and retried with back-off.
func (p *pass) record(ctx context.Context, t task, err error) {
	if err == nil {
		delete(p.memory.refusals, t)
		return
	}
	if ctx.Err() != nil {
		return // the operator is stopping
	}
	why := t.causeOfRefusal(err)
	if why != p.memory.refusals[t].Cause {
		p.warn(ctx, t.eventReason(err), why.Message)
	}
	p.retryLater(t, why)
}

func (p *pass) retryLater(t task, why cause.Cause) {
	refusal := p.memory.refusals[t].Again(why, time.Now())
	p.memory.refusals[t] = refusal
	p.alarm.At(refusal.RetryAt)
}

// lookAgainSoon gives a cache that was behind the time to catch up.
func (p *pass) lookAgainSoon() { p.alarm.At(p.now.Add(backoff.FirstDelay)) }

// forgetRefusals ends the back-off of the tasks that are over.
func (p *pass) forgetRefusals(over func(task) bool) {
	maps.DeleteFunc(p.memory.refusals, func(t task, _ backoff.Refusal) bool { return over(t) })
}
