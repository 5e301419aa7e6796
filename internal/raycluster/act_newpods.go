package raycluster

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/backoff"
)

// observeNewPods holds back the groups whose new pods are lost, as if their creation had been refused.
func (r *Reconciler) observeNewPods(ctx context.Context, s *snapshot, memory *memory) error {
	waits, err := r.reviewNewPods(ctx, s, &memory.newPods)
	if len(waits) == 0 {
		return err
	}
	for t, why := range waits {
		refusal := backoff.Refusal{Cause: t.causeOfRefusal(why), RetryAt: s.now.Add(memory.newPods.delay(t))}
		memory.refusals[t] = refusal
		s.newLosses = append(s.newLosses, refusal.Cause)
	}
	s.refusals = maps.Clone(memory.refusals)
	return err
}

// actOnNewPods announces the losses, and deletes the pods that the cluster could no longer find.
func (p *pass) actOnNewPods(ctx context.Context) {
	for _, why := range p.newLosses {
		p.warn(ctx, why.Reason, why.Message)
	}

	followed := &p.memory.newPods
	if len(followed.losses) > 0 && len(followed.byName) > 0 {
		p.alarm.At(p.now.Add(admission.ShortLife)) // a pod that lives until then ends the back-off
	}
	if len(followed.discards) == 0 {
		return
	}
	if !p.due(discardTask) {
		p.alarm.At(p.refusals[discardTask].RetryAt)
		return
	}

	err := inBatches(followed.discards, func(pod *corev1.Pod) error { return p.Delete(ctx, pod) })
	p.record(ctx, discardTask, err)
	if err == nil {
		followed.discards = nil
	}
}
