package recorder

import (
	"context"
	"errors"
	"sync"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/historypull"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// visit asks Ray and the doctor in the background, so that a slow head keeps no death from being noted.
type visit struct {
	order
	job        *rayv1.RayJob
	cluster    *rayv1.RayCluster
	isShared   bool
	submission string
	secrets    []mask.Variable
	pulling    *historypull.Attempt

	cancel  context.CancelFunc
	gaveWay bool
	// done is closed once the fields below are set.
	done chan struct{}

	hadHead   bool
	pulled    historypull.Result
	pullError error
	// report is nil if there was no diagnosis.
	report *doctor.Report
	// skipped says why there was none although one was ordered.
	skipped string
}

// giveWayTo ends a visit early for one that cannot wait. What it has copied is kept.
func (v *visit) giveWayTo(next order) {
	isMoreUrgent := v.depth != historypull.Last || (next.snapshot != "" && next.snapshot != v.snapshot)
	if next.depth == historypull.Last && isMoreUrgent {
		v.gaveWay = true
		v.cancel()
	}
}

func (r *run) startVisit(ctx context.Context, seen *sight, plan order) {
	s := &r.schedule
	attempt := r.draft.Attempt(plan.attempt)
	if s.pulling == nil {
		s.pulling = r.puller.Attempt(historystore.Attempt{Key: r.key(), Number: attempt.Number}, attempt.Ray)
	}
	s.began(plan, seen)
	hasPods := seen.cluster != nil && (seen.isShared || len(seen.pods) > 0)
	plan.pull = plan.pull && hasPods && !s.isSpent(seen.cluster) && r.secrets.isComplete && !s.isForgotten

	deadline := seen.now.Add(visitTimeout)
	if plan.snapshot != "" {
		deadline = latest(s.asked.Add(snapshotTimeout), seen.now.Add(shortestInterval))
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	v := &visit{
		order:      plan,
		job:        seen.job,
		cluster:    seen.cluster,
		isShared:   seen.isShared,
		submission: attempt.Submission,
		secrets:    r.secrets.list(),
		pulling:    s.pulling,
		cancel:     cancel,
		done:       make(chan struct{}),
	}
	r.visit = v

	go func() {
		defer r.inbox.wake()
		defer close(v.done)
		defer cancel()
		r.makeVisit(ctx, r.namespace, v)
	}()
}

func (r *recorder) makeVisit(ctx context.Context, namespace string, v *visit) {
	if v.depth != historypull.Last {
		release, err := r.routineVisits.take(ctx, namespace)
		if err != nil {
			return
		}
		defer release()
	}

	var working sync.WaitGroup
	if v.pull {
		working.Go(func() { v.pullError = r.pull(ctx, v) })
	}
	if v.diagnose {
		working.Go(func() { r.diagnose(ctx, namespace, v) })
	}
	working.Wait()
}

func (r *recorder) pull(ctx context.Context, v *visit) error {
	pods, err := r.podsIn(ctx, v.cluster)
	if err != nil {
		return err
	}
	source := historypull.Source{Submission: v.submission, Shared: v.isShared, Secrets: v.secrets}
	if v.job != nil && v.job.Spec.Output != nil {
		source.OutputDir = rayspec.OutputInLogs(v.job)
	}
	for _, pod := range pods {
		described := historypull.PodOf(&v.cluster.Spec, pod)
		_, isOnLostNode := podstate.NodeLostAt(pod)
		described.Gone = described.Gone || isOnLostNode
		source.Pods = append(source.Pods, described)
	}

	// The workers' logs can be read without a head.
	source.Head, err = r.reach(ctx, v.cluster)
	v.hadHead = err == nil
	if token := source.Head.Token; token != "" {
		source.Secrets = append(source.Secrets, mask.Variable{Name: "RAY_AUTH_TOKEN", Value: token})
	}

	v.pulled, err = v.pulling.Pull(ctx, source, v.depth)
	return err
}

var errNoHead = errors.New("the cluster has no running head")

// reach gives a client with no URL if it fails. It never calls a pod that has ended, whose IP may be another's.
func (r *recorder) reach(ctx context.Context, cluster *rayv1.RayCluster) (ray.Client, error) {
	head := ray.Client{HTTP: r.heads.HTTP}
	pod := r.heads.Of(ctx, cluster)
	dashboard, err := r.heads.Dashboard(ctx, cluster, pod)
	if err != nil {
		return head, err
	}

	head.Token = dashboard.Token
	if _, isOnLostNode := podstate.NodeLostAt(pod); isOnLostNode || !podstate.Running(pod) {
		return head, errNoHead
	}
	head.URL = dashboard.URL
	return head, nil
}
