package warmpool

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

var born = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func at(after time.Duration) metav1.Time { return metav1.NewTime(born.Add(after)) }

func newPool() *poolv1.RayClusterPool {
	pool := fixture.Pool(1)
	pool.UID = "pool"
	pool.Generation = 1
	return pool
}

func clusterOf(pool *poolv1.RayClusterPool, name string, edits ...fixture.Edit) *rayv1.RayCluster {
	cluster := desired.PoolCluster(pool, name)
	cluster.CreationTimestamp = at(0)
	for _, edit := range edits {
		edit(cluster)
	}
	return cluster
}

func becameReady(cluster *rayv1.RayCluster) {
	cluster.Status.State = rayv1.ClusterReady
	cluster.Status.StateTransitionTimes = map[rayv1.ClusterState]metav1.Time{rayv1.ClusterReady: at(20 * time.Second)}
	cluster.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionReady, Status: metav1.ConditionTrue}}
}

func notReady(reason string, since time.Duration) fixture.Edit {
	return func(cluster *rayv1.RayCluster) {
		cluster.Status.Conditions = []metav1.Condition{
			{Type: rayv1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, LastTransitionTime: at(since)},
		}
	}
}

func headFailed(when time.Duration) fixture.Edit {
	return func(cluster *rayv1.RayCluster) { cluster.Status.Head.LastFailure = &rayv1.PodFailure{Time: at(when)} }
}

func headReadySince(when time.Duration) fixture.Edit {
	return func(cluster *rayv1.RayCluster) {
		ready := metav1.Condition{Type: rayv1.ConditionHeadPodReady, Status: metav1.ConditionTrue, LastTransitionTime: at(when)}
		cluster.Status.Conditions = append(cluster.Status.Conditions, ready)
	}
}

func expires(when time.Duration) fixture.Edit {
	return func(cluster *rayv1.RayCluster) {
		cluster.Status.TLS = &rayv1.TLSStatus{CertificateExpiry: new(at(when))}
	}
}

func takenBy(job *rayv1.RayJob) fixture.Edit {
	return func(cluster *rayv1.RayCluster) {
		cluster.OwnerReferences = desired.JobBuilder{Job: job}.Taken(cluster).OwnerReferences
	}
}

func listOf(stock Stock) string {
	for name, count := range map[string]int{
		"ready": len(stock.Ready), "starting": len(stock.Starting), "ailing": len(stock.Ailing),
		"unfit": len(stock.Unfit), "taken": len(stock.Taken), "leaving": stock.Leaving,
	} {
		if count > 0 {
			return name
		}
	}
	return "none"
}

func TestSurveyOfOneCluster(t *testing.T) {
	const minute, day = time.Minute, 24 * time.Hour
	deleted := func(cluster *rayv1.RayCluster) { cluster.DeletionTimestamp = new(at(0)) }
	orphaned := func(cluster *rayv1.RayCluster) { cluster.OwnerReferences = nil }
	ofNamesake := func(cluster *rayv1.RayCluster) { cluster.OwnerReferences[0].UID = "earlier" }

	for name, c := range map[string]struct {
		edits   []fixture.Edit
		age     time.Duration
		want    string
		changes time.Duration
	}{
		"new":                      {want: "starting"},
		"ready":                    {edits: []fixture.Edit{becameReady}, age: 30 * day, want: "ready"},
		"waits for a node":         {edits: []fixture.Edit{notReady(reasons.Unschedulable, 0)}, age: day, want: "starting"},
		"preempted by Kueue":       {edits: []fixture.Edit{becameReady, fixture.Suspend(true)}, age: day, want: "starting"},
		"bad image, at first":      {edits: []fixture.Edit{notReady(reasons.ImagePullBackOff, 0)}, want: "starting", changes: minute},
		"bad image, later":         {edits: []fixture.Edit{notReady(reasons.ImagePullBackOff, 0)}, age: minute, want: "ailing", changes: 10 * minute},
		"bad image, for long":      {edits: []fixture.Edit{notReady(reasons.ImagePullBackOff, 0)}, age: 10 * minute, want: "unfit"},
		"lost a worker":            {edits: []fixture.Edit{becameReady, notReady(reasons.Starting, day)}, age: day, want: "ailing", changes: day + minute},
		"has not recovered":        {edits: []fixture.Edit{becameReady, notReady(reasons.Starting, day)}, age: day + minute, want: "unfit"},
		"has a new head":           {edits: []fixture.Edit{becameReady, headFailed(minute)}, age: 2 * minute, want: "unfit"},
		"had its head deleted":     {edits: []fixture.Edit{becameReady, headReadySince(minute)}, age: day, want: "unfit"},
		"has its first head":       {edits: []fixture.Edit{becameReady, headReadySince(20 * time.Second)}, age: day, want: "ready"},
		"began with a bad head":    {edits: []fixture.Edit{becameReady, headFailed(time.Second)}, age: minute, want: "ready"},
		"young certificate":        {edits: []fixture.Edit{becameReady, expires(90 * day)}, age: 44 * day, want: "ready", changes: 45 * day},
		"ageing certificate":       {edits: []fixture.Edit{becameReady, expires(90 * day)}, age: 45 * day, want: "unfit"},
		"issuer grants too little": {edits: []fixture.Edit{becameReady, expires(0)}, want: "ready", changes: minute},
		"taken, whatever it has":   {edits: []fixture.Edit{expires(0), headFailed(minute), takenBy(waiting("j", 0))}, age: day, want: "taken"},
		"being deleted":            {edits: []fixture.Edit{becameReady, deleted}, want: "leaving"},
		"orphaned":                 {edits: []fixture.Edit{becameReady, orphaned}, want: "none"},
		"of an earlier namesake":   {edits: []fixture.Edit{becameReady, ofNamesake}, want: "none"},
	} {
		t.Run(name, func(t *testing.T) {
			pool := newPool()
			stock := Survey(pool, []*rayv1.RayCluster{clusterOf(pool, "c", c.edits...)}, born.Add(c.age))
			assert.Equal(t, c.want, listOf(stock))
			if c.changes == 0 {
				assert.Zero(t, stock.Changes.Next)
			} else {
				assert.Equal(t, born.Add(c.changes), stock.Changes.Next)
			}
		})
	}
}

func TestOnlyAnEditOfTheTemplateOutdatesACluster(t *testing.T) {
	pool := newPool()
	clusters := []*rayv1.RayCluster{clusterOf(pool, "c", becameReady)}

	pool.Spec.RayClusterSpec.RayVersion = "a default that a later CRD adds"
	assert.Equal(t, "ready", listOf(Survey(pool, clusters, born)))
	pool.Generation++
	assert.Equal(t, "unfit", listOf(Survey(pool, clusters, born)))

	pool = newPool()
	pool.Generation++
	pool.Spec.Size = 5
	assert.Equal(t, "ready", listOf(Survey(pool, clusters, born)))
	pool.Spec.ClusterMetadata.Labels = map[string]string{"team": "a"}
	assert.Equal(t, "unfit", listOf(Survey(pool, clusters, born)))
}

func TestReadyAndOlderClustersAreOfferedFirst(t *testing.T) {
	pool := newPool()
	later := func(cluster *rayv1.RayCluster) { cluster.CreationTimestamp = at(time.Second) }
	stock := Survey(pool, []*rayv1.RayCluster{
		clusterOf(pool, "a"), clusterOf(pool, "b", becameReady, later), clusterOf(pool, "c", becameReady),
	}, born)

	var names []string
	for _, cluster := range stock.Offers() {
		names = append(names, cluster.Name)
	}
	assert.Equal(t, []string{"c", "b", "a"}, names)
}
