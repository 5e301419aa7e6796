package raycluster

import (
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/internal/clip"
)

// outcome records how a task went, and reports whether it succeeded. A refusal is announced once, and
// retried with back-off.
func (p *pass) outcome(ctx context.Context, t task, err error) bool {
	if err == nil {
		delete(p.refusals, t)
		return true
	}
	if ctx.Err() != nil {
		return false // the operator is stopping
	}
	why := cause{reason: t.eventReason(err), message: clip.Text(err.Error(), maxCauseLength), rank: rankRefused}
	if overQuota(err) {
		why.reason = "QuotaExceeded"
	}
	last := p.refusals[t]
	if last.cause != why {
		p.warn(ctx, t.eventReason(err), why.message)
	}
	retryAt := p.clock().Add(doubling(firstRetryDelay, longestRetryDelay, last.count+1))
	p.refusals[t] = refusal{cause: why, count: last.count + 1, retryAt: retryAt}
	p.alarm.At(retryAt)
	return false
}

// overQuota goes by the text, because the API server gives a quota's refusal no reason of its own.
func overQuota(err error) bool { return strings.Contains(err.Error(), "exceeded quota") }

func (p *pass) announce(ctx context.Context, reason, message string) {
	log.FromContext(ctx).Info(message, "reason", reason)
	p.events.Normal(p.cluster, reason, message)
}

func (p *pass) warn(ctx context.Context, reason, message string) {
	log.FromContext(ctx).Info(message, "reason", reason)
	p.events.Warning(p.cluster, reason, message)
}
