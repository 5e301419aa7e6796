package rayservice

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// editedService carries out the plans of a service whose version keeps changing.
type editedService struct {
	strategy []fixture.ServiceEdit
	now      time.Time
	version  int64
	status   rayv1.RayServiceStatus
	clusters []*rayv1.RayCluster
	// newClustersServe is false while new clusters never become ready.
	newClustersServe bool
	mostHeld         int
}

func servingService(strategy ...fixture.ServiceEdit) *editedService {
	e := &editedService{strategy: strategy, now: now, version: 1}
	first := madeFrom("first", append(strategy, fixture.Version("1"))...)
	e.clusters = []*rayv1.RayCluster{first.RayCluster}
	e.status.ActiveServiceStatus.RayClusterName = first.Name
	return e
}

func (e *editedService) member(name string) *member {
	for _, cluster := range e.clusters {
		if cluster.Name == name {
			m := madeFrom(name)
			m.RayCluster = cluster
			return m
		}
	}
	return nil
}

func (e *editedService) observe() *snapshot {
	s := snapshotOf(e.version, append(e.strategy, fixture.Version(fmt.Sprint(e.version)))...)
	s.now = e.now
	s.suffix = fmt.Sprint("v", e.version)
	s.service.Status = *e.status.DeepCopy()

	pending := e.member(e.status.PendingServiceStatus.RayClusterName)
	if pending != nil && !e.newClustersServe {
		pending.readyPods = 0
	}
	s.with(e.member(e.status.ActiveServiceStatus.RayClusterName), pending)
	s.clusters = slices.Clone(e.clusters)
	return s
}

func (e *editedService) reconcile() {
	p := planService(e.observe(), nil)
	for _, edit := range p.edits {
		e.clusters[slices.Index(e.clusters, edit.before)] = edit.after
	}
	if p.create != nil {
		e.clusters = append(e.clusters, p.create)
	}
	e.mostHeld = max(e.mostHeld, len(e.clusters))
	e.clusters = slices.DeleteFunc(e.clusters, func(cluster *rayv1.RayCluster) bool {
		return slices.ContainsFunc(p.remove, func(gone client.Object) bool { return gone.GetName() == cluster.Name })
	})
	e.status = *p.status
}

func (e *editedService) settle() {
	for range 10 {
		e.reconcile()
	}
}

func (e *editedService) edit(times int) {
	for range times {
		e.version++
		e.settle()
	}
}

func (e *editedService) names() []string {
	var names []string
	for _, cluster := range e.clusters {
		names = append(names, cluster.Name)
	}
	return names
}

func TestClustersThatNeverServedGoAtOnce(t *testing.T) {
	for name, e := range map[string]*editedService{
		"NewCluster":  servingService(),
		"incremental": servingService(fixture.Incremental(50, 10)),
	} {
		e.edit(20)
		assert.Equal(t, []string{"first", "s-v21"}, e.names(), name)
		assert.LessOrEqual(t, e.mostHeld, 3, name)
	}
}

func TestAtTheLimitAnUpgradeWaitsAndNoDelayIsCutShort(t *testing.T) {
	e := servingService()
	e.newClustersServe = true
	e.edit(20)
	assert.Equal(t, []string{"first", "s-v2", "s-v3", "s-v4"}, e.names())
	assert.Contains(t, e.status.Message, "may hold only 4: lower spec.rayClusterDeletionDelaySeconds")

	e.now = now.Add(time.Minute)
	e.settle()
	assert.Equal(t, []string{"s-v4", "s-v21"}, e.names())
	assert.Equal(t, "s-v21", e.status.ActiveServiceStatus.RayClusterName)
	assert.Equal(t, mostClusters, e.mostHeld)
}

func TestAServiceWithNoClusterGetsMoreRoom(t *testing.T) {
	for retired, wantsCluster := range map[int]bool{mostClusters: true, mostClustersInAnOutage: false} {
		s := snapshotOf(1)
		for i := range retired {
			s.clusters = append(s.clusters, madeFrom(fmt.Sprint("retired-", i)).RayCluster)
		}
		status := planService(s, nil).status
		assert.Equal(t, wantsCluster, status.PendingServiceStatus.RayClusterName != "", retired)
		assert.Equal(t, !wantsCluster, strings.Contains(status.Message, "may hold only 6"), status.Message)
	}
}

func TestNoRequestGoesToAClusterThatIsStoredAsUnused(t *testing.T) {
	e := servingService()
	e.edit(1)
	require.True(t, unused(e.clusters[1]))

	e.newClustersServe = true
	e.reconcile()
	assert.Equal(t, "first", e.status.ActiveServiceStatus.RayClusterName)
	require.False(t, unused(e.clusters[1]))

	// The next plan may have moved the Service, and then failed to store its status.
	e.newClustersServe = false
	e.edit(1)
	assert.Equal(t, []string{"first", "s-v2", "s-v3"}, e.names())
}
