package rayjob

import (
	"fmt"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/poolwatch"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/usage"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/internal/warmpool"
)

// A job gets a pool's cluster in three passes: it stores its choice, takes that cluster, and stores that it has it.
// So the status always names the one cluster that the job may own, and status.rayClusterName never names another job's.

// placesShown is how far back a job is told its place. Each place that is shown costs a write whenever the queue moves.
const placesShown = 10

// joinQueue has an attempt wait for a cluster from the pool that the spec names.
func (p *planner) joinQueue() {
	p.status.RayClusterName = ""
	p.status.Pool = &rayv1.JobPoolStatus{
		Name:       rayspec.PoolOf(p.spec),
		QueuedTime: metav1.NewMicroTime(p.now.Truncate(time.Microsecond)),
	}
	if p.pool != nil && p.pool.name == p.status.Pool.Name {
		p.status.Pool.Choice = p.assignedCluster()
	}
}

// hasTakenItsChoice reports whether the job owns a cluster that its status does not name as its own yet.
func (s *snapshot) hasTakenItsChoice() bool {
	return s.pool != nil && s.pool.chosen != nil && metav1.IsControlledBy(s.pool.chosen, s.job)
}

// recordTake makes the chosen cluster the attempt's.
func (p *planner) recordTake() {
	cluster := p.pool.chosen
	p.status.RayClusterName = cluster.Name
	p.status.RayClusterStatus = cluster.Status
	p.status.Pool.Choice = ""
	p.status.Pool.TakenTime = p.timestamp()
	p.status.Pool.Warm = cluster.Status.State == rayv1.ClusterReady
	p.waitFor(reasons.Starting, "the job has taken RayCluster "+cluster.Name)

	// The job is not charged for the time that the pods were idle.
	p.advanceMeter(ptr.Deref(p.job.Status.ResourceMeter, rayv1.ResourceMeter{}), usage.Amounts{})
}

// awaitPool takes the next step of an attempt that has no cluster.
func (p *planner) awaitPool() {
	switch {
	case p.status.Pool == nil || p.status.Pool.Name != rayspec.PoolOf(p.spec):
		p.beginAttempt() // clusterSelector was edited
	case p.status.RayClusterName != "":
		p.forgetLostCluster()
		p.joinQueue()
	default:
		p.chooseCluster()
	}
}

// forgetLostCluster is for a cluster that was deleted before the job was submitted.
func (p *planner) forgetLostCluster() {
	p.status.RayClusterStatus = rayv1.RayClusterStatus{}
	p.status.DashboardURL = ""
	p.status.RaySession = ""
	p.status.HeadPodName = ""
	p.status.JobStatusCheckFailureStartTime = nil
	p.status.Output = nil
}

// chooseCluster takes the cluster that status names if that is still the job's turn, and otherwise chooses again.
func (p *planner) chooseCluster() {
	if p.pool.unusable != nil {
		p.alarm.At(p.now.Add(poolwatch.Recheck))
	}
	assigned := p.assignedCluster()
	if assigned == "" || assigned != p.status.Pool.Choice {
		// A choice from a cache that is behind could be the same one again, without end. Its catching up wakes the job.
		if !p.pool.cacheIsBehind {
			p.status.Pool.Choice = assigned
		}
		return
	}

	// The spec may have been edited while the job waited.
	if faults := validate.Job(p.job, p.config); len(faults) > 0 {
		p.markInvalid(faults)
		return
	}
	p.takeCluster = p.pool.chosen
}

// assignedCluster is empty if it is not the job's turn, or the pool has nothing on offer.
func (p *planner) assignedCluster() string {
	planned := *p.job
	planned.Status = *p.status
	stock, queue := p.surveyPool(&planned)
	return queue.Assign(stock.Offers())[p.job.Name]
}

// surveyPool puts this pass's copy of the job in the place of the cache's. Both results are empty if there is no pool.
func (s *snapshot) surveyPool(job *rayv1.RayJob) (warmpool.Stock, warmpool.Queue) {
	if s.pool.object == nil {
		return warmpool.Stock{}, nil
	}
	stock := warmpool.Survey(s.pool.object, s.pool.clusters, s.now)
	others := slices.DeleteFunc(slices.Clone(s.pool.jobs), func(other *rayv1.RayJob) bool { return other.Name == job.Name })
	return stock, warmpool.QueueOf(append(others, job), stock.Taken)
}

// poolDelay is why a job in the queue has no cluster.
func (s *snapshot) poolDelay() cause.Cause {
	name := s.pool.name
	pool := s.pool.object
	if s.pool.unusable != nil {
		const format = "RayClusterPool %s cannot be read: %v. Have an administrator install this release's CRDs and roles"
		return *cause.Newf(reasons.PoolNotFound, format, name, s.pool.unusable)
	}
	if pool == nil {
		const format = "RayClusterPool %s does not exist: create it, or correct spec.clusterSelector"
		return *cause.Newf(reasons.PoolNotFound, format, name)
	}

	stock, queue := s.surveyPool(s.job)
	ahead := queue.Ahead(s.job.Name)
	if ahead < len(stock.Offers()) {
		return *cause.Newf(reasons.WaitingForPool, "the job is taking a cluster from RayClusterPool %s", name)
	}

	if why := holdUpOf(pool); why.Reason != "" {
		return *cause.Newf(why.Reason, "RayClusterPool %s can make no cluster: %s", name, why.Message)
	}
	limit := int(ptr.Deref(pool.Spec.MaxClusters, math.MaxInt32))
	if len(stock.Taken)+stock.Leaving+ahead >= limit {
		const format = "RayClusterPool %s is at its maximum of %s, and %s"
		return *cause.Newf(reasons.PoolFull, format, name, plural.Count(limit, "cluster"), describePlace(ahead))
	}
	return *cause.Newf(reasons.WaitingForPool, "RayClusterPool %s is making a cluster for the job", name)
}

func describePlace(ahead int) string {
	switch {
	case ahead == 0:
		return "the job is next"
	case ahead >= placesShown:
		return fmt.Sprintf("the job waits behind %d or more others", placesShown)
	}
	return "the job waits behind " + plural.Count(ahead, "other")
}
