package raycluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/internal/reasons"
)

// matchSnapshotFinalizer adds the finalizer while history is on, and removes it otherwise. It reports whether the
// pass has ended, because the cluster has changed. A refusal ends nothing: history must not keep a cluster from running.
func (p *pass) matchSnapshotFinalizer(ctx context.Context) (ended bool) {
	if finalizer.Has(p.cluster, lastsnapshot.Finalizer) == p.config.History {
		delete(p.memory.refusals, snapshotFinalizerTask)
		return false
	}
	if p.alarm.Await(p.refusals[snapshotFinalizerTask].RetryAt, p.now) {
		return false
	}

	change := finalizer.Remove
	if p.config.History {
		change = finalizer.Add
	}
	err := apply.IgnoreStale(change(ctx, p.Client, p.cluster, lastsnapshot.Finalizer))
	if err != nil {
		err = fmt.Errorf("the finalizer %s: %w", lastsnapshot.Finalizer, err)
	}
	p.record(ctx, snapshotFinalizerTask, err)
	return err == nil
}

// holdForLastSnapshot gives those of a plan's deletions that may be carried out now.
func (p *pass) holdForLastSnapshot(ctx context.Context, plan *podPlan) []deletion {
	isNeeded := p.config.History && slices.ContainsFunc(plan.deletions, deletion.needsLastSnapshot)
	if !isNeeded {
		p.endSnapshotWait(ctx, plan)
		return plan.deletions
	}
	waiting := p.awaitLastSnapshot(ctx)
	if !waiting {
		return plan.deletions
	}
	return slices.DeleteFunc(slices.Clone(plan.deletions), deletion.needsLastSnapshot)
}

// awaitLastSnapshot never blocks. The recorder's answer wakes the cluster, or else the alarm does.
func (p *pass) awaitLastSnapshot(ctx context.Context) (waiting bool) {
	wait := &p.memory.snapshotWait
	ordered := p.orderedToStop()
	if wait.noticed.IsZero() || !wait.ordered.Equal(ordered) {
		*wait = snapshotWait{ordered: ordered, noticed: p.now}
	}
	if wait.isOver {
		return false
	}

	decision := lastsnapshot.Decide(lastsnapshot.Facts{Now: p.now, Cluster: p.cluster, Ordered: ordered, Noticed: wait.noticed})
	waiting = decision.Action == lastsnapshot.Wait
	switch decision.Action {
	case lastsnapshot.Request:
		waiting = p.askForLastSnapshot(ctx)
	case lastsnapshot.GiveUp:
		p.warnOfMissedSnapshot(ctx, fmt.Sprintf("the recorder took none within %s. See whether it runs, and its log", lastsnapshot.Patience))
	}
	p.alarm.At(decision.Deadline)
	wait.isOver = !waiting
	return waiting
}

// askForLastSnapshot reports whether an answer may come.
func (p *pass) askForLastSnapshot(ctx context.Context) bool {
	err := apply.IgnoreStale(lastsnapshot.Ask(ctx, p.Client, p.cluster, p.now))
	if admission.IsLasting(err) {
		p.warnOfMissedSnapshot(ctx, "the request for one was refused: "+err.Error())
		return false
	}
	p.record(ctx, snapshotRequestTask, err)
	return true
}

func (p *pass) warnOfMissedSnapshot(ctx context.Context, why string) {
	p.warn(ctx, reasons.LastSnapshotMissed, "Pods go without a last snapshot for the history, because "+why)
}

// endSnapshotWait takes the request back once its pods have gone, or are to stay after all.
func (p *pass) endSnapshotWait(ctx context.Context, plan *podPlan) {
	if p.lastSnapshotStillCounts(plan) {
		return
	}
	p.memory.snapshotWait = snapshotWait{}
	if !lastsnapshot.HasAnnotations(p.cluster) {
		delete(p.memory.refusals, snapshotRequestTask)
		return
	}
	if p.alarm.Await(p.refusals[snapshotRequestTask].RetryAt, p.now) {
		return
	}
	err := lastsnapshot.Withdraw(ctx, p.Client, p.cluster)
	p.record(ctx, snapshotRequestTask, apply.IgnoreStale(err))
}

// finalizeLastSnapshot holds a deleted cluster, and so its pods, until the snapshot is taken or overdue.
func (r *Reconciler) finalizeLastSnapshot(ctx context.Context, cluster *rayv1.RayCluster) (reconcile.Result, error) {
	memory := r.memories.of(cluster)
	observed, err := r.observeSpecAndPods(ctx, cluster, memory)
	if err != nil {
		return reconcile.Result{}, err
	}
	p := r.newPass(observed, memory)

	if r.config.History && observed.deletionNeedsLastSnapshot() {
		waiting := p.awaitLastSnapshot(ctx)
		if waiting {
			return p.alarm.Result(time.Now()), nil
		}
	}

	refusal, err := r.finalizers.Remove(ctx, r.Client, cluster, lastsnapshot.Finalizer)
	if refusal.Why != nil {
		return refusal.Retry, r.reportStuck(ctx, cluster, refusal.Why)
	}
	return reconcile.Result{}, apply.IgnoreStale(err)
}
