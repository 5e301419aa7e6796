package rayservice

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/test/fixture"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func snapshotOf(generation int64, edits ...fixture.ServiceEdit) *snapshot {
	service := fixture.Service(edits...)
	service.Generation, service.Status.ObservedGeneration = generation, generation
	s := newSnapshot(service, config.Default(), now)
	s.suffix = "fresh"
	return s
}

// madeFrom is a running cluster that was made from the spec with those edits, in generation 1.
func madeFrom(name string, edits ...fixture.ServiceEdit) *member {
	s := snapshotOf(1, edits...)
	m := &member{RayCluster: (&planner{snapshot: s}).newCluster(name), readyPods: 1, head: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{rayv1.LabelServe: "true"}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}}
	setPacked(m.RayCluster, rayv1.AnnotationServeConfig, s.serveConfig)
	return m
}

func kubeRays(m *member) *member {
	m.Annotations = map[string]string{rayv1.AnnotationHashVersion: "v1.7.0", rayv1.AnnotationShapeHash: "J2FQ5L0IS2OIGH7QMN8JI9QFPRUFT08H"}
	return m
}

// with makes the clusters the service's, each running what it is ordered to.
func (s *snapshot) with(active, pending *member) *snapshot {
	s.active, s.pending, s.service.Status.ActiveServiceStatus.RayClusterName = active, pending, active.Name
	if pending != nil {
		s.service.Status.PendingServiceStatus.RayClusterName = pending.Name
	}
	s.assignConfigs()
	for _, m := range s.members() {
		m.report = raypoll.ServeReport{For: desired.Digest(m.ordered), Applications: map[string]ray.Application{"hello": {Status: "RUNNING"}}}
	}
	return s
}

func TestWhatTakesANewCluster(t *testing.T) {
	for field, edit := range map[string]fixture.Edit{
		"rayVersion":       func(c *rayv1.RayCluster) { c.Spec.RayVersion = "2.55.0" },
		"authOptions":      fixture.Token,
		"workerGroupSpecs": func(c *rayv1.RayCluster) { c.Spec.WorkerGroupSpecs = nil },
		"workerGroupSpecs[0].template.spec.containers[0].image": func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Image = "other" },
	} {
		status := planService(snapshotOf(2, fixture.OnCluster(edit)).with(madeFrom("old"), nil), nil).status
		assert.Equal(t, "s-fresh", status.PendingServiceStatus.RayClusterName, field)
		assert.Equal(t, "a change to spec.rayClusterConfig."+field, status.Upgrade.Cause)
	}
	for name, edit := range map[string]fixture.Edit{
		"replicas": fixture.Replicas(5), "suspend": fixture.Suspend(true), "upgradeStrategy": fixture.Recreate,
		"a default spelt out": func(c *rayv1.RayCluster) {
			c.Spec.EnableInTreeAutoscaling, fixture.Workers(c).Priority = new(false), new(int32(0))
		},
		"another unit": func(c *rayv1.RayCluster) {
			fixture.HeadContainer(c).Resources.Limits["cpu"] = resource.MustParse("2000m")
		},
		"an empty object": func(c *rayv1.RayCluster) { fixture.HeadContainer(c).SecurityContext = &corev1.SecurityContext{} },
		"tolerations": func(c *rayv1.RayCluster) {
			fixture.Workers(c).Template.Spec.Tolerations = []corev1.Toleration{{Key: "a"}}
		},
	} {
		assert.Nil(t, planService(snapshotOf(2, fixture.OnCluster(edit)).with(madeFrom("old"), nil), nil).status.Upgrade, name)
	}
}

func TestNewDefaultInTheCRDStartsNoUpgrade(t *testing.T) {
	defaulted := fixture.OnCluster(func(c *rayv1.RayCluster) { fixture.HeadContainer(c).ImagePullPolicy = corev1.PullIfNotPresent })
	old := madeFrom("old")
	p := planService(snapshotOf(1, defaulted).with(old, nil), nil)
	assert.Nil(t, p.status.Upgrade)
	old.RayCluster = p.edits[0].after
	assert.Nil(t, planService(snapshotOf(2, defaulted, fixture.Application("other:app")).with(old, nil), nil).status.Upgrade)
}

func TestStrategyNoneKeepsTheClusterAndSaysSo(t *testing.T) {
	s := snapshotOf(2, fixture.Strategy(rayv1.ServiceUpgradeNone), fixture.Version("2"), fixture.Application("other:app")).with(madeFrom("old"), nil)
	assert.Equal(t, "ClusterOutdated", planService(s, nil).status.Reason)
	assert.Contains(t, s.active.ordered, "other:app")
}

func TestAdoption(t *testing.T) {
	mutated := fixture.OnCluster(fixture.Replicas(4), func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Image = "mirror/ray" })
	p := planService(snapshotOf(3).with(kubeRays(madeFrom("old", mutated)), nil), nil)
	assert.Nil(t, p.status.Upgrade, "a difference without an edit is a webhook's")
	require.Len(t, p.edits, 1)
	assert.Empty(t, differences("", desired.Meaning(&p.edits[0].before.Spec), desired.Meaning(&p.edits[0].after.Spec)))
	assert.Equal(t, desired.HashVersion, p.edits[0].after.Annotations[rayv1.AnnotationHashVersion])
	assert.Empty(t, p.labels, "the head's label waits for a probe")

	s := snapshotOf(3, fixture.Version("2"))
	s.service.Status.ObservedGeneration = 2
	assert.NotNil(t, planService(s.with(kubeRays(madeFrom("old")), nil), nil).status.Upgrade, "an edit is not absorbed")

	s = snapshotOf(3, fixture.Version("2")).with(kubeRays(madeFrom("old")), kubeRays(madeFrom("next", fixture.Version("2"))))
	assert.Empty(t, s.active.ordered, "in mid-upgrade the old cluster is sent nothing")
	s.active.report.Found, s.pending.readyPods = `{"applications":[]}`, 0
	p = planService(s, nil)
	assert.Equal(t, "next", p.status.PendingServiceStatus.RayClusterName)
	assert.Equal(t, s.active.report.Found, packed.Unpack(p.edits[0].after.Annotations[rayv1.AnnotationServeConfig]))
}

func TestTrafficWaitsForAFitCluster(t *testing.T) {
	for name, spoil := range map[string]func(*member){
		"":                            func(*member) {},
		"no endpoint":                 func(m *member) { m.readyPods = 0 },
		"an earlier config's RUNNING": func(m *member) { m.report.For = "earlier" },
		"a rejected config":           func(m *member) { m.report.Rejection = "no" },
		"no application":              func(m *member) { m.report.Applications = nil },
		"no head":                     func(m *member) { m.head = nil },
	} {
		s := snapshotOf(2, fixture.Version("2")).with(madeFrom("old"), madeFrom("next", fixture.Version("2")))
		spoil(s.pending)
		assert.Equal(t, name == "", planService(s, nil).status.ActiveServiceStatus.RayClusterName == "next", name)
	}
}

func TestServiceBetweenTwoUpgradesDoesNotSayThatAllIsWell(t *testing.T) {
	for version, reason := range map[string]string{"1": "Serving", "3": reasonStarting} {
		s := snapshotOf(3, fixture.Version(version)).with(madeFrom("old", fixture.Version("1")), madeFrom("next", fixture.Version("2")))
		s.endpoints = map[string]int32{s.service.Name: 1}
		status := planService(s, nil).status
		assert.Empty(t, status.PendingServiceStatus.RayClusterName)
		assert.Equal(t, reason, status.Reason)
	}
}

func TestMissedDeadlineRollsTrafficBack(t *testing.T) {
	s := snapshotOf(2, fixture.Incremental(50, 10), fixture.Version("2"), fixture.Deadline(60))
	status := &s.service.Status
	status.Upgrade = &rayv1.ServiceUpgradeStatus{LastProgressTime: metav1.NewTime(now.Add(-time.Hour))}
	status.ActiveServiceStatus = rayv1.ServeClusterStatus{TargetCapacity: new(whole), TrafficRoutedPercent: new(int32(70))}
	status.PendingServiceStatus = rayv1.ServeClusterStatus{TargetCapacity: new(int32(50)), TrafficRoutedPercent: new(int32(30)), LastTrafficMigratedTime: &status.Upgrade.LastProgressTime}
	s.with(madeFrom("old", fixture.Incremental(50, 10)), madeFrom("next", fixture.Incremental(50, 10), fixture.Version("2")))
	s.pending.report.Applications["hello"] = ray.Application{Status: "RUNNING", Deployments: map[string]ray.Deployment{"main": {Wanted: 5, Running: 3}}}
	for range 3 {
		*status = *planService(s, nil).status
	}
	assert.Contains(t, status.Message, "runs 3 of 5 replicas")
	assert.Equal(t, "ProgressDeadlineExceeded", flagged(status, rayv1.ConditionRollbackInProgress).reason)
	assert.Equal(t, whole, *status.ActiveServiceStatus.TrafficRoutedPercent)
}

func TestReplacedClusterGetsItsDelay(t *testing.T) {
	s := snapshotOf(1).with(madeFrom("active"), nil)
	s.clusters = []*rayv1.RayCluster{s.active.RayCluster, madeFrom("old").RayCluster}
	p := planService(s, nil)
	s.clusters[1] = p.edits[len(p.edits)-1].after
	p = planService(s, nil)
	assert.Empty(t, p.remove)
	assert.Equal(t, now.Add(time.Minute), p.alarm.Next)
	s.now = p.alarm.Next
	assert.Equal(t, "old", planService(s, nil).remove[0].GetName())
}

func TestRaysWordsAreBoundedAndHideCredentials(t *testing.T) {
	s := snapshotOf(1, func(s *rayv1.RayService) {
		s.Spec.ServeConfigV2 = "applications: [{runtime_env: {env_vars: {HF_TOKEN: hf_abcdefghij, MODE: production}}}]"
	})
	assert.Equal(t, "[hidden] in production", s.tidy("hf_abcdefghij in production"))
	long := s.tidy(strings.Repeat("é", 9000) + "ImportError")
	assert.LessOrEqual(t, len(long), maxMessage)
	assert.True(t, strings.HasSuffix(long, "ImportError"))
}
