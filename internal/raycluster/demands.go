package raycluster

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/demand"
	"github.com/heliostat/heliostat/internal/health"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/raypoll"
)

// demandsPace is the least time between writes for the counts of demands, or for their ordinary waits.
const demandsPace = time.Minute

// observedDemands is what the head has said of the work that it has not placed.
type observedDemands struct {
	demandsReport raypoll.DemandsReport
	// demandsOrder is nil if the head is not to be asked, or cannot be.
	demandsOrder *raypoll.DemandsOrder
}

// observeDemands keeps an order that works, because a user's own token Secret is not cached and costs a request.
func (r *Reconciler) observeDemands(ctx context.Context, s *snapshot) observedDemands {
	nothingWaits := observedDemands{demandsReport: raypoll.DemandsReport{Known: true}}
	head := s.head()
	headAnswers := head != nil && podstate.Ready(head) && !podstate.Terminating(head)
	// A spec that cannot be read has no groups to judge by.
	if r.config.DisableDemandPolling || !headAnswers || s.cluster.DecodeError != "" {
		return nothingWaits
	}

	order, report := r.demands.Latest(client.ObjectKeyFromObject(s.cluster))
	sameHead := order.Head == head.UID && order.HeadIP == head.Status.PodIP
	if !sameHead {
		report = raypoll.DemandsReport{}
	}
	if !sameHead || report.Failing {
		dashboard, err := r.heads.Dashboard(ctx, s.cluster, head)
		if err != nil {
			return nothingWaits
		}
		order = raypoll.DemandsOrder{Dashboard: dashboard, Head: head.UID, HeadIP: head.Status.PodIP}
	}
	return observedDemands{demandsReport: report, demandsOrder: &order}
}

// pollDemands has the head asked in the background.
func (p *pass) pollDemands() {
	key := client.ObjectKeyFromObject(p.cluster)
	if p.demandsOrder == nil {
		p.demands.Forget(key)
		return
	}
	p.demands.Follow(key, *p.demandsOrder)
}

// judgeDemands is pure. The stored demands stand until the head answers, so a restart of the operator changes no status.
func (s *snapshot) judgeDemands(status *rayv1.RayClusterStatus) demand.Verdict {
	if !s.demandsReport.Known {
		return demand.Verdict{Demands: status.Demands}
	}
	return demand.Judge(demand.Facts{
		Now:     s.now,
		Cluster: s.cluster,
		Status:  status,
		Pods:    s.pods,
		Nodes:   s.demandsReport.Nodes,
		Demands: s.demandsReport.Demands,
		Since:   s.demandsReport.Since,
	})
}

// setDemands puts the verdict in a new status, unless it differs so little from the last one that it can wait.
func (p *pass) setDemands(s state, status *rayv1.RayClusterStatus) {
	verdict := s.judgeDemands(status)
	p.alarm.Await(verdict.Recheck, p.now)

	stored := &p.cluster.Status
	due := p.memory.demandsWritten.Add(demandsPace)
	edited := stored.ObservedGeneration != p.cluster.Generation
	switch {
	case edited, demand.IsUrgent(stored.Demands, verdict.Demands), !p.now.Before(due):
		status.Demands = verdict.Demands
	case !slices.Equal(stored.Demands, verdict.Demands):
		p.alarm.At(due)
	}
	health.Flag(&status.Conditions, rayv1.ConditionDemandsUnmet, demand.Summarize(status.Demands), p.cluster.Generation, p.now)
}

// noteWrittenDemands starts the pause before the next small change, and announces a demand that has begun.
func (p *pass) noteWrittenDemands(before, after []rayv1.DemandStatus) {
	if !slices.Equal(before, after) {
		p.memory.demandsWritten = p.now
	}
	demand.Announce(p.events, p.cluster, before, after)
}
