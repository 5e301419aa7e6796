package raypool

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/test/fixture"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// snapshotOf has a cluster for each word, which says how it is, and some jobs that wait.
func snapshotOf(size, limit int32, clusters string, waiting int) *snapshot {
	s := &snapshot{now: now, pool: fixture.Pool(size)}
	s.pool.UID = "pool"
	s.pool.Generation = 2
	if limit > 0 {
		s.pool.Spec.MaxClusters = &limit
	}
	for i, state := range strings.Fields(clusters) {
		cluster := desired.PoolCluster(s.pool, fmt.Sprint(state, i))
		cluster.CreationTimestamp = metav1.NewTime(now)
		putIn(state, cluster)
		s.clusters = append(s.clusters, cluster)
	}
	for i := range waiting {
		job := fixture.PooledJob("", "true")
		job.Name = fmt.Sprint("j", i)
		job.UID = types.UID(job.Name)
		job.Status.JobDeploymentStatus = rayv1.JobInitializing
		job.Status.Pool = &rayv1.JobPoolStatus{Name: "p"}
		s.jobs = append(s.jobs, job)
	}
	return s
}

func putIn(state string, cluster *rayv1.RayCluster) {
	ready := metav1.Condition{Type: rayv1.ConditionReady, Status: metav1.ConditionFalse, LastTransitionTime: metav1.NewTime(now)}
	switch state {
	case "ready":
		cluster.Status.State = rayv1.ClusterReady
		ready.Status = metav1.ConditionTrue
	case "ailing":
		cluster.Status.State = rayv1.ClusterReady
	case "unschedulable":
		ready.Reason = reasons.Unschedulable
	case "outdated":
		cluster.Annotations = nil
	case "taken":
		cluster.OwnerReferences = desired.JobBuilder{Job: fixture.PooledJob("", "true")}.Taken(cluster).OwnerReferences
	case "leaving":
		cluster.DeletionTimestamp = &cluster.CreationTimestamp
	}
	cluster.Status.Conditions = []metav1.Condition{ready}
}

func removed(p *plan) string {
	var names []string
	for _, rejected := range p.remove {
		names = append(names, rejected.Cluster.Name)
	}
	return strings.Join(names, " ")
}

func reasonOf(s *snapshot, p *plan) string {
	return meta.FindStatusCondition(statusOf(s, p, p.heldBy).Conditions, rayv1.ConditionReady).Reason
}

func TestPlanPool(t *testing.T) {
	for name, c := range map[string]struct {
		s      *snapshot
		create int
		remove string
		reason string
	}{
		"empty":                            {snapshotOf(2, 0, "", 0), 2, "", "Filling"},
		"full":                             {snapshotOf(2, 0, "ready ready taken", 0), 0, "", "Filled"},
		"replaces what was taken":          {snapshotOf(2, 0, "ready taken", 0), 1, "", "Filling"},
		"one for each waiting job":         {snapshotOf(2, 0, "starting", 3), 4, "", "Filling"},
		"size 0 starts cold":               {snapshotOf(0, 0, "", 1), 1, "", "Filling"},
		"up to the maximum":                {snapshotOf(2, 3, "taken", 5), 2, "", "Filling"},
		"at the maximum":                   {snapshotOf(2, 2, "taken taken", 5), 0, "", "AtMaximum"},
		"waits for a deletion to end":      {snapshotOf(1, 2, "taken leaving", 1), 0, "", "Filling"},
		"a lowered maximum spares jobs":    {snapshotOf(2, 1, "taken taken ready", 0), 0, "ready2", "AtMaximum"},
		"an edit replaces idle ones":       {snapshotOf(1, 0, "outdated taken", 0), 1, "outdated0", "Filling"},
		"an ailing spare may recover":      {snapshotOf(1, 0, "ailing", 0), 0, "", "Filling"},
		"no job waits for an ailing one":   {snapshotOf(1, 0, "ailing", 1), 1, "", "Filling"},
		"an ailing one makes room":         {snapshotOf(1, 1, "ailing", 1), 0, "ailing0", "Filling"},
		"the worst surplus goes first":     {snapshotOf(1, 0, "ready starting ready ailing", 0), 0, "ailing3 starting1 ready2", "Filled"},
		"a large pool fills in steps":      {snapshotOf(1000, 0, "", 0), mostCreations, "", "Filling"},
		"says why its clusters do not run": {snapshotOf(1, 0, "unschedulable", 0), 0, "", "Unschedulable"},
	} {
		t.Run(name, func(t *testing.T) {
			p := planPool(c.s)
			assert.Equal(t, c.create, p.create)
			assert.Equal(t, c.remove, removed(p))
			assert.Equal(t, c.reason, reasonOf(c.s, p))
		})
	}
}

func TestSurplusSparesAJobsChoice(t *testing.T) {
	s := snapshotOf(0, 0, "ready starting", 1)
	s.jobs[0].Status.Pool.Choice = "starting1"
	assert.Equal(t, "ready0", removed(planPool(s)))
}

func TestUnusedPoolShrinksUntilAJobOrAnEditComes(t *testing.T) {
	s := snapshotOf(1, 0, "ready", 0)
	s.pool.Spec.ShrinkAfterSeconds = new(int32(60))
	p := planPool(s)
	assert.Empty(t, p.remove)
	assert.Equal(t, now.Add(time.Minute), p.alarm.Next)

	s.pool.Status = *statusOf(s, p, nil)
	s.now = p.alarm.Next
	p = planPool(s)
	assert.Equal(t, "ready0", removed(p))
	assert.Equal(t, "Shrunk", reasonOf(s, p))

	s.clusters = nil
	assert.Zero(t, planPool(s).create)
	s.jobs = snapshotOf(0, 0, "", 1).jobs
	assert.Equal(t, 2, planPool(s).create)
	s.jobs = nil
	s.pool.Generation++
	assert.Equal(t, 1, planPool(s).create)
}

func TestInvalidPoolKeepsItsClusters(t *testing.T) {
	s := snapshotOf(3, 0, "outdated", 1)
	s.findings.Faults = validate.Findings{{Field: "spec"}}
	p := planPool(s)
	assert.Zero(t, p.create)
	assert.Empty(t, p.remove)
	assert.Equal(t, "InvalidRayClusterPoolSpec", reasonOf(s, p))
	assert.True(t, meta.IsStatusConditionTrue(statusOf(s, p, nil).Conditions, rayv1.ConditionStalled))
}

func TestRefusalHoldsWritesUntilItsTime(t *testing.T) {
	s := snapshotOf(1, 0, "", 0)
	s.refusal = backoff.Refusal{}.Again(*cause.New("FailedToCreateRayCluster", "no"), now)
	p := planPool(s)
	assert.Zero(t, p.create)
	assert.Equal(t, "FailedToCreateRayCluster", reasonOf(s, p))

	s.now = p.alarm.Next
	assert.Equal(t, 1, planPool(s).create)
}

func TestCacheIsTrustedOnlyOnceItHasShownEveryCluster(t *testing.T) {
	s := snapshotOf(2, 0, "starting starting", 0)
	m := new(memories).of(s.pool)
	m.noteCached(nil, now)
	assert.False(t, m.cacheIsComplete(), "an earlier leader may have made some")

	m.noteListed(s.clusters, s.clusters[:1], now)
	assert.False(t, m.cacheIsComplete())
	m.noteCached(s.clusters, now)
	assert.True(t, m.cacheIsComplete())
}
