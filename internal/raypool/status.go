package raypool

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/reasons"
)

// maxStatusMessage keeps a list of faults well within what the API server accepts in a condition.
const maxStatusMessage = 16 << 10

// statusOf describes the pool as the plan found it. refusal may be nil.
func statusOf(s *snapshot, p *plan, refusal *cause.Cause) *poolv1.RayClusterPoolStatus {
	status := &poolv1.RayClusterPoolStatus{
		Ready:              int32(len(p.stock.Ready)),
		Starting:           int32(len(p.stock.Starting) + len(p.stock.Ailing)),
		Taken:              int32(len(p.stock.Taken)),
		WaitingJobs:        int32(len(p.queue)),
		UnusedSince:        p.unusedSince,
		Conditions:         slices.Clone(s.pool.Status.Conditions),
		ObservedGeneration: s.pool.Generation,
	}

	why := summary(s, p, refusal)
	ready := metav1.Condition{
		Type:               rayv1.ConditionReady,
		Status:             metav1.ConditionFalse,
		Reason:             why.Reason,
		Message:            clip.Text(why.Message, maxStatusMessage),
		ObservedGeneration: s.pool.Generation,
		LastTransitionTime: metav1.NewTime(s.now),
	}
	if reasons.ClassOf(why.Reason) == reasons.ClassOK {
		ready.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, ready)

	var verdict health.Verdict
	if len(s.findings.Faults) > 0 {
		verdict.Stalled = why
	}
	verdict.Record(&status.Conditions, s.pool.Generation, s.now)

	var warning *cause.Cause
	if len(s.findings.Warnings) > 0 {
		warning = cause.New(reasons.QuestionableSpec, s.findings.Warnings.String())
	}
	health.Flag(&status.Conditions, rayv1.ConditionSpecWarning, warning, s.pool.Generation, s.now)
	return status
}

// summary is the cause in the Ready condition.
func summary(s *snapshot, p *plan, refusal *cause.Cause) *cause.Cause {
	stock := &p.stock
	ready := len(stock.Ready)
	limit := s.pool.Spec.MaxClusters
	switch {
	case len(s.findings.Faults) > 0:
		return cause.New(reasons.InvalidRayClusterPoolSpec, s.findings.Faults.String())
	case refusal != nil:
		return refusal
	case p.shrunk:
		return cause.New(reasons.Shrunk, "no job has used the pool for shrinkAfterSeconds: the next one fills it again")
	case ready >= p.size+len(p.queue):
		return cause.New(reasons.Filled, "")
	case limit != nil && ready+len(stock.Taken) >= int(*limit):
		return cause.Newf(reasons.AtMaximum, "jobs have %d of the %s that maxClusters allows",
			len(stock.Taken), plural.Count(int(*limit), "cluster"))
	}

	if broken := brokenCluster(p); broken != nil {
		return broken
	}
	message := fmt.Sprintf("ready clusters: %d of %d", ready, p.size+len(p.queue))
	if limit != nil && stock.Leaving > 0 && stock.Total() >= int(*limit) {
		message += fmt.Sprintf(". The pool is at maxClusters until the deletion of %s ends", plural.Count(stock.Leaving, "cluster"))
	}
	return cause.New(reasons.Filling, message)
}

// brokenCluster passes on why an idle cluster needs attention. It is nil if none does.
func brokenCluster(p *plan) *cause.Cause {
	var notReady []*rayv1.RayCluster
	for _, ailing := range p.stock.Ailing {
		notReady = append(notReady, ailing.Cluster)
	}
	for _, cluster := range append(notReady, p.stock.Starting...) {
		ready := meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionReady)
		if ready != nil && reasons.ClassOf(ready.Reason) == reasons.ClassBroken {
			return cause.Newf(ready.Reason, "RayCluster %s is not ready: %s", cluster.Name, ready.Message)
		}
	}
	return nil
}
