package rayservice

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestWhatTakesANewCluster(t *testing.T) {
	for field, edit := range map[string]fixture.Edit{
		"rayVersion":       func(c *rayv1.RayCluster) { c.Spec.RayVersion = "2.55.0" },
		"authOptions":      fixture.Token,
		"workerGroupSpecs": func(c *rayv1.RayCluster) { c.Spec.WorkerGroupSpecs = nil },
		"workerGroupSpecs[0].template.spec.containers[0].image": func(c *rayv1.RayCluster) {
			fixture.WorkerContainer(c).Image = "other"
		},
	} {
		s := snapshotOf(2, fixture.OnCluster(edit)).with(madeFrom("old"), nil)
		status := planService(s, nil).status
		assert.Equal(t, "s-fresh", status.PendingServiceStatus.RayClusterName, field)
		assert.Equal(t, "a change to spec.rayClusterConfig."+field, status.Upgrade.Cause)
	}
}

func TestWhatTakesNoNewCluster(t *testing.T) {
	for name, edit := range map[string]fixture.Edit{
		"replicas":        fixture.Replicas(5),
		"suspend":         func(c *rayv1.RayCluster) { c.Spec.Suspend = new(true) },
		"upgradeStrategy": fixture.Recreate,
		"a default spelt out": func(c *rayv1.RayCluster) {
			c.Spec.EnableInTreeAutoscaling = new(false)
			fixture.Workers(c).Priority = new(int32(0))
		},
		"another unit": func(c *rayv1.RayCluster) {
			fixture.HeadContainer(c).Resources.Limits["cpu"] = resource.MustParse("2000m")
		},
		"an empty object": func(c *rayv1.RayCluster) {
			fixture.HeadContainer(c).SecurityContext = &corev1.SecurityContext{}
		},
		"tolerations": func(c *rayv1.RayCluster) {
			fixture.Workers(c).Template.Spec.Tolerations = []corev1.Toleration{{Key: "a"}}
		},
	} {
		s := snapshotOf(2, fixture.OnCluster(edit)).with(madeFrom("old"), nil)
		assert.Nil(t, planService(s, nil).status.Upgrade, name)
	}
}

func TestNewDefaultInTheCRDStartsNoUpgrade(t *testing.T) {
	defaulted := fixture.OnCluster(func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).ImagePullPolicy = corev1.PullIfNotPresent
	})
	old := madeFrom("old")
	p := planService(snapshotOf(1, defaulted).with(old, nil), nil)
	assert.Nil(t, p.status.Upgrade)

	old.RayCluster = p.edits[0].after
	s := snapshotOf(2, defaulted, fixture.Application("other:app")).with(old, nil)
	assert.Nil(t, planService(s, nil).status.Upgrade)
}

func TestStrategyNoneKeepsTheClusterAndSaysSo(t *testing.T) {
	s := snapshotOf(2, fixture.Strategy(rayv1.ServiceUpgradeNone), fixture.Version("2"), fixture.Application("other:app"))
	s.with(madeFrom("old"), nil)
	assert.Equal(t, "ClusterOutdated", planService(s, nil).status.Reason)
	assert.Contains(t, s.active.ordered, "other:app")
}

func TestAdoptionKeepsWhatAWebhookChanged(t *testing.T) {
	mutated := fixture.OnCluster(fixture.Replicas(4), func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Image = "mirror/ray"
	})
	p := planService(snapshotOf(3).with(madeByKubeRay(madeFrom("old", mutated)), nil), nil)
	assert.Nil(t, p.status.Upgrade)
	assert.Empty(t, p.labels, "the head's label waits for a probe")

	require.Len(t, p.edits, 1)
	edit := p.edits[0]
	assert.Empty(t, differences("", desired.Meaning(&edit.before.Spec), desired.Meaning(&edit.after.Spec)))
	assert.Equal(t, desired.HashVersion, edit.after.Annotations[rayv1.AnnotationHashVersion])
}

func TestAdoptionAbsorbsNoEdit(t *testing.T) {
	s := snapshotOf(3, fixture.Version("2"))
	s.service.Status.ObservedGeneration = 2
	s.with(madeByKubeRay(madeFrom("old")), nil)
	assert.NotNil(t, planService(s, nil).status.Upgrade)
}

func TestAdoptionInMidUpgradeKeepsTheOldClustersConfig(t *testing.T) {
	s := snapshotOf(3, fixture.Version("2"))
	s.with(madeByKubeRay(madeFrom("old")), madeByKubeRay(madeFrom("next", fixture.Version("2"))))
	assert.Empty(t, s.active.ordered, "the old cluster is sent nothing")

	s.active.report.Found = packed.Pack(`{"applications":[]}`)
	s.pending.readyPods = 0
	p := planService(s, nil)
	assert.Equal(t, "next", p.status.PendingServiceStatus.RayClusterName)
	assert.Equal(t, `{"applications":[]}`, packed.Unpack(p.edits[0].after.Annotations[rayv1.AnnotationServeConfig]))
}

func TestTrafficWaitsForAClusterThatServes(t *testing.T) {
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
		promoted := planService(s, nil).status.ActiveServiceStatus.RayClusterName == "next"
		assert.Equal(t, name == "", promoted, name)
	}
}

func TestServiceBetweenTwoUpgradesDoesNotSayThatAllIsWell(t *testing.T) {
	for version, reason := range map[string]string{"1": "Serving", "3": "Starting"} {
		s := snapshotOf(3, fixture.Version(version))
		s.with(madeFrom("old", fixture.Version("1")), madeFrom("next", fixture.Version("2")))
		s.endpoints[s.service.Name] = 1

		status := planService(s, nil).status
		assert.Empty(t, status.PendingServiceStatus.RayClusterName)
		assert.Equal(t, reason, status.Reason)
	}
}

func TestMissedDeadlineRollsTrafficBack(t *testing.T) {
	s := midUpgrade(fixture.Deadline(60))
	s.pending.report.Applications["hello"] = ray.Application{
		Status:      "RUNNING",
		Deployments: map[string]ray.Deployment{"main": {Wanted: 5, Running: 3}},
	}

	status := &s.service.Status
	for range 3 {
		*status = *planService(s, nil).status
	}
	assert.Contains(t, status.Message, "runs 3 of 5 replicas")
	assert.Equal(t, "ProgressDeadlineExceeded", causeIfTrue(status, rayv1.ConditionRollbackInProgress).Reason)
	assert.Equal(t, full, *status.ActiveServiceStatus.TrafficRoutedPercent)
}

func TestReplacedClusterGetsItsDelay(t *testing.T) {
	s := snapshotOf(1).with(madeFrom("active"), nil)
	s.clusters = append(s.clusters, madeFrom("old").RayCluster)
	p := planService(s, nil)

	s.clusters[1] = p.edits[len(p.edits)-1].after
	p = planService(s, nil)
	assert.Empty(t, p.remove)
	assert.Equal(t, now.Add(time.Minute), p.alarm.Next)

	s.now = p.alarm.Next
	assert.Equal(t, "old", planService(s, nil).remove[0].GetName())
}

func TestRefusalsBackOffButKeepTheProgressDeadline(t *testing.T) {
	s := snapshotOf(2, fixture.Version("2"), fixture.Deadline(5)).with(madeFrom("old"), nil)
	s.service.Status = *planService(s, nil).status
	refusal := cause.New("FailedToCreateRayCluster", "it is forbidden")
	r := &reconciler{}

	var tries []time.Duration
	for p := planService(s, nil); p.create != nil; p = planService(s, nil) {
		require.Less(t, len(tries), 10)
		s.now = r.replanAfterRefusal(s, p, refusal).alarm.Next
		tries = append(tries, s.now.Sub(now))
	}

	const ms = time.Millisecond
	assert.Equal(t, []time.Duration{500 * ms, 1500 * ms, 3500 * ms, 5000 * ms}, tries)
	assert.Equal(t, "ProgressDeadlineExceeded", planService(s, nil).status.Reason)
}

func TestRaysWordsAreBoundedAndHideCredentials(t *testing.T) {
	s := snapshotOf(1, func(s *rayv1.RayService) {
		s.Spec.ServeConfigV2 = "applications: [{runtime_env: {env_vars: {HF_TOKEN: hf_abcdefghij, MODE: production}}}]"
	})
	assert.Equal(t, "[hidden] in production", s.sanitize("hf_abcdefghij in production"))

	long := s.sanitize(strings.Repeat("é", 9000) + "ImportError")
	assert.LessOrEqual(t, len(long), maxMessage)
	assert.True(t, strings.HasSuffix(long, "ImportError"))
}
