package raycluster

import (
	"cmp"
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/internal/limitrange"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/rediscleanup"
)

// finalize waits for a deleted cluster's last snapshot, removes its keys from Redis, and then lets it go.
// The garbage collector removes its children.
func (r *Reconciler) finalize(ctx context.Context, cluster *rayv1.RayCluster) (reconcile.Result, error) {
	r.activities.Forget(client.ObjectKeyFromObject(cluster))
	if finalizer.Has(cluster, lastsnapshot.Finalizer) {
		return r.finalizeLastSnapshot(ctx, cluster)
	}
	if !finalizer.Has(cluster, rayv1.FinalizerRedisCleanup) {
		return reconcile.Result{}, r.reportStuck(ctx, cluster, nil)
	}
	memory := r.memories.of(cluster)
	observed, err := r.observeSpecAndPods(ctx, cluster, memory)
	if err != nil {
		return reconcile.Result{}, err
	}
	facts := r.observeCleanup(ctx, observed, memory)
	p := r.newPass(observed, memory)

	decision := rediscleanup.Decide(facts)
	if decision.Action == rediscleanup.StartJob {
		// Deleted keys cannot be brought back, so the cache's word that nobody else uses them is not enough.
		turn := p.addListing(ctx, &facts)
		if !turn.IsZero() {
			p.alarm.At(turn)
			return p.alarm.Result(time.Now()), nil
		}
		decision = rediscleanup.Decide(facts)
	}
	memory.listingAsked = time.Time{}
	if decision.Job != nil {
		decision = p.startCleanup(ctx, facts, decision)
	}
	if decision.StopJob {
		if err := p.Delete(ctx, facts.Job); err != nil {
			decision = rediscleanup.AfterFailure(facts, err)
		}
	}
	if decision.Action == rediscleanup.Release {
		return p.release(ctx, decision)
	}

	if decision.Action == rediscleanup.Retry {
		p.retryLater(cleanupTask, cause.Cause{Message: decision.Why})
	}
	p.alarm.At(decision.Deadline)
	p.alarm.At(decision.LookAgain)
	return p.alarm.Result(time.Now()), nil
}

func (r *Reconciler) observeCleanup(ctx context.Context, s *snapshot, memory *memory) rediscleanup.Facts {
	facts := rediscleanup.Facts{Now: s.now, Builder: s.builder, HeadRuns: s.anyHeadRuns()}

	facts.Job, facts.Unreadable = apply.Find[batchv1.Job](ctx, r.Get, s.cluster.Namespace, s.builder.CleanupJobName())
	if facts.Unreadable != nil {
		return facts
	}

	var neighbours rayv1.RayClusterList
	facts.Unreadable = r.Client.List(ctx, &neighbours, withKeysOf(s.cluster)...)
	facts.Neighbours = neighbours.Items
	if facts.Unreadable != nil || facts.HasJob() || facts.HeadRuns {
		return facts
	}
	facts.HeadRuns, facts.Unreadable = r.census.hasHead(ctx, s.cluster, memory.lastHead)
	return facts
}

// addListing adds what the API server has said of the cluster's own namespace since the Job became due.
// If the cluster must wait for that, it returns until when.
func (p *pass) addListing(ctx context.Context, facts *rediscleanup.Facts) (turn time.Time) {
	p.memory.listingAsked = cmp.Or(p.memory.listingAsked, p.now)
	asked := p.memory.listingAsked
	// Most of the time that is left is for the Job.
	atTheLatest := asked.Add(facts.Deadline().Sub(asked) / 10)

	listing, turn, err := p.listings.since(ctx, p.cluster.Namespace, asked, atTheLatest)
	facts.Unreadable = err
	if listing != nil {
		facts.Listed = listing.Listing
	}
	return turn
}

// startCleanup carries out StopHead or StartJob, and returns the decision that follows.
func (p *pass) startCleanup(ctx context.Context, facts rediscleanup.Facts, decision rediscleanup.Decision) rediscleanup.Decision {
	everything := deletion{task: deleteAllTask, pods: podstate.Staying(p.pods)}
	if err := p.deletePods(ctx, everything); err != nil {
		return rediscleanup.AfterFailure(facts, err)
	}
	limitrange.FitJob(limitrange.List(ctx, p.Live, p.cluster.Namespace), &decision.Job.Spec.Template.Spec)
	if decision.Action == rediscleanup.StopHead {
		err := p.Client.Create(ctx, decision.Job, client.DryRunAll)
		p.reportCleanupRequest(ctx, err)
		return rediscleanup.AfterJobRequest(facts, decision, err)
	}
	err := p.Client.Create(ctx, decision.Job)
	p.reportCleanupRequest(ctx, err)
	if err == nil {
		p.announce(ctx, reasons.CreatedRedisCleanupJob, "Created Job "+decision.Job.Name)
	}
	return rediscleanup.AfterJobRequest(facts, decision, err)
}

func (p *pass) release(ctx context.Context, decision rediscleanup.Decision) (reconcile.Result, error) {
	refusal, err := p.finalizers.Remove(ctx, p.Client, p.cluster, rayv1.FinalizerRedisCleanup)
	if err != nil {
		return reconcile.Result{}, apply.IgnoreStale(err)
	}
	if refusal.Why != nil {
		return refusal.Retry, p.reportStuck(ctx, p.cluster, refusal.Why)
	}
	for _, warning := range decision.Warnings {
		p.warn(ctx, warning.Reason, warning.Message)
	}
	return reconcile.Result{}, nil
}
