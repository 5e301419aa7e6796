package raypoll

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// backlogLife is how long the details of an unchanged load are kept.
	backlogLife = 30 * time.Second
	// backlogRest times as long as the details took is the least pause before they are asked for again.
	backlogRest = 10
	// reportLife is how long a report outlasts the head's last answer.
	reportLife = time.Minute
)

var errStaleLoad = errors.New("the autoscaler no longer reports the load")

// demandWatch is what one goroutine remembers of its head between rounds.
type demandWatch struct {
	client ray.Client
	report DemandsReport
	// answered is when the head last gave a new load.
	answered time.Time
	load     ray.Load

	backlog ray.Backlog
	// backlogFor is the load for which the backlog was asked.
	backlogFor   ray.Load
	backlogAsked time.Time
	restUntil    time.Time
}

// look runs one round, and gives the report.
func (w *demandWatch) look(ctx context.Context) DemandsReport {
	err := w.update(ctx)
	if err != nil && time.Since(w.answered) >= reportLife {
		w.report = DemandsReport{Known: true}
	}
	w.report.Failing = err != nil
	return w.report
}

func (w *demandWatch) update(ctx context.Context) error {
	load, err := w.client.Load(ctx)
	if err != nil {
		return err
	}
	if load.Stamp != w.load.Stamp {
		w.answered = time.Now()
	} else if time.Since(w.answered) >= reportLife {
		return errStaleLoad
	}

	// What waits for one round only is not worth the details.
	lasting := inBoth(load, w.load)
	isFirst := w.load.Stamp == ""
	w.load = load
	if lasting.Empty() {
		w.backlog = ray.Backlog{}
		w.report = DemandsReport{Known: load.Empty() || !isFirst}
		return nil
	}

	w.refreshBacklog(ctx, lasting)
	if len(w.backlog.Nodes) == 0 {
		// Without Ray's own list of nodes, a demand could wrongly be called impossible.
		w.report = DemandsReport{Known: true}
		return nil
	}
	w.setDemands(w.backlog.Demands(lasting))
	return nil
}

// inBoth is the part of a load that an earlier one had too, with the later counts.
func inBoth(load, earlier ray.Load) ray.Load {
	both := ray.Load{}
	for _, shape := range load.Shapes {
		if slices.ContainsFunc(earlier.Shapes, func(old ray.Bundle) bool { return maps.Equal(old.Resources, shape.Resources) }) {
			both.Shapes = append(both.Shapes, shape)
		}
	}
	if len(earlier.Groups) > 0 {
		both.Groups = load.Groups
	}
	return both
}

func (w *demandWatch) refreshBacklog(ctx context.Context, load ray.Load) {
	sameGroups := slices.EqualFunc(load.Groups, w.backlogFor.Groups, func(a, b ray.Demand) bool { return a.Wants() == b.Wants() })
	covered := sameGroups && len(inBoth(load, w.backlogFor).Shapes) == len(load.Shapes)
	fresh := len(w.backlog.Nodes) > 0 && covered && time.Since(w.backlogAsked) < backlogLife
	if fresh || time.Now().Before(w.restUntil) {
		return
	}

	w.backlogAsked = time.Now()
	backlog, err := w.client.Backlog(ctx, load)
	w.restUntil = time.Now().Add(backlogRest * time.Since(w.backlogAsked))
	if err != nil {
		w.restUntil = w.restUntil.Add(backlogLife)
		return
	}
	w.backlog = backlog
	w.backlogFor = load
}

func (w *demandWatch) setDemands(demands []ray.Demand) {
	since := map[string]time.Time{}
	for _, d := range demands {
		first, known := w.report.Since[d.Wants()]
		if !known {
			first = time.Now()
		}
		since[d.Wants()] = first
	}
	w.report = DemandsReport{Known: true, Nodes: w.backlog.Nodes, Demands: demands, Since: since}
}
