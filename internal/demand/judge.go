// Package demand says why Ray has not placed some work, and what would end the wait. It is pure.
//
// It calls a demand impossible only if no live node fits it, and no node that the spec could give.
package demand

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// patience is how long a demand that may yet be met goes unreported.
	patience = 25 * time.Second
	// maxReported bounds a cluster's status.demands.
	maxReported = 16
)

// Facts are all that a verdict depends on.
type Facts struct {
	Now     time.Time
	Cluster *rayv1.RayCluster
	// Status is the cluster's new status, which has the causes of its groups.
	Status *rayv1.RayClusterStatus
	Pods   []*corev1.Pod

	Nodes   []ray.LiveNode
	Demands []ray.Demand
	// Since has, by a demand's Wants, when it was first reported.
	Since map[string]time.Time
}

// Verdict is what to report.
type Verdict struct {
	// Demands has the worst first.
	Demands []rayv1.DemandStatus
	// Recheck is when time alone may change the verdict, or zero.
	Recheck time.Time
}

type judge struct {
	Facts
	// named has the resources and the keys of labels that the demands name.
	named   sets.Set[string]
	pools   []pool
	recheck time.Time
}

// finding is why one demand waits. Its text follows what the demand wants.
type finding struct {
	reason string
	text   string
	cure   string
}

// Judge explains each demand that is impossible, or that has lasted.
func Judge(facts Facts) Verdict {
	if len(facts.Demands) == 0 {
		return Verdict{}
	}
	j := &judge{Facts: facts, named: namesIn(facts.Demands)}
	j.pools = j.findPools()

	var statuses []rayv1.DemandStatus
	for _, d := range facts.Demands {
		why := j.whyImpossible(d)
		if why == nil && j.hasLasted(d) {
			why = j.whyWaiting(d)
		}
		if why != nil {
			statuses = append(statuses, rayv1.DemandStatus{
				Reason:  why.reason,
				Wants:   d.Wants(),
				JobID:   d.Job,
				Message: fmt.Sprintf("%s %s, %s", subject(d), d.Wants(), why.text),
				Cure:    why.cure,
			})
		}
	}

	slices.SortFunc(statuses, worstFirst)
	return Verdict{Demands: statuses[:min(len(statuses), maxReported)], Recheck: j.recheck}
}

func namesIn(demands []ray.Demand) sets.Set[string] {
	names := sets.New[string]()
	for _, d := range demands {
		for _, bundle := range d.Bundles {
			names.Insert(slices.Collect(maps.Keys(bundle.Resources))...)
			names.Insert(slices.Collect(maps.Keys(bundle.Selector))...)
		}
	}
	return names
}

func worstFirst(a, b rayv1.DemandStatus) int {
	return cmp.Or(
		cmp.Compare(slices.Index(byGravity, a.Reason), slices.Index(byGravity, b.Reason)),
		cmp.Compare(a.Wants, b.Wants),
		cmp.Compare(a.JobID, b.JobID),
		cmp.Compare(a.Message, b.Message),
	)
}

// hasLasted counts a demand that status has already, so that a restart of the operator does not withdraw it.
func (j *judge) hasLasted(d ray.Demand) bool {
	wants := d.Wants()
	stored := slices.ContainsFunc(j.Cluster.Status.Demands, func(s rayv1.DemandStatus) bool { return s.Wants == wants })
	return stored || j.hasPassed(j.Since[wants].Add(patience))
}

// hasPassed notes a time that is still to come, for the recheck.
func (j *judge) hasPassed(moment time.Time) bool {
	if !j.Now.Before(moment) {
		return true
	}
	if j.recheck.IsZero() || moment.Before(j.recheck) {
		j.recheck = moment
	}
	return false
}

func (j *judge) autoscales() bool { return rayspec.Autoscaling(&j.Cluster.Spec) }

// subject gives "1 task wants". It rounds a count from 10 up, so that a busy cluster's message seldom changes.
func subject(d ray.Demand) string {
	count := 1
	for count*10 <= d.Count {
		count *= 10
	}
	prefix := "at least "
	if count == 1 {
		count = d.Count
		prefix = ""
	}
	verb := "want"
	if count == 1 {
		verb = "wants"
	}

	var things string
	switch d.Kind {
	case ray.KindEntrypoint:
		return "the entrypoint of job " + d.Job + " wants"
	case ray.KindTask:
		things = plural.Count(count, "task")
	case ray.KindActor:
		things = plural.Count(count, "actor") + " of class " + d.Name
	case ray.KindReplica:
		things = plural.Count(count, "replica") + " of Serve deployment " + d.Name
	case ray.KindPlacementGroup:
		things = plural.Count(count, "placement group")
	case ray.KindTaskOrActor:
		things = fmt.Sprintf("%d tasks or actors", count)
		if count == 1 {
			things = "1 task or actor"
		}
	}
	return prefix + things + " " + verb
}
