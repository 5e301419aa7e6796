package rayservice

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

var (
	isAdmitted = fixture.OnCluster(fixture.Admitted)
	isQueued   = fixture.OnCluster(fixture.Suspend(true))
)

func withoutPods(m *member) *member {
	m.Spec.Suspend = new(true)
	m.head = nil
	m.readyPods = 0
	return m
}

// withOnlyPending gives a service a first cluster that does not serve yet.
func (s *snapshot) withOnlyPending(pending *member) *snapshot {
	s.pending = pending
	s.clusters = []*rayv1.RayCluster{pending.RayCluster}
	s.service.Status.PendingServiceStatus.RayClusterName = pending.Name
	s.assignConfigs()
	return s
}

func startsSuspension(s *snapshot) bool {
	return meta.IsStatusConditionTrue(planService(s, nil).status.Conditions, rayv1.ConditionServiceSuspending)
}

func TestEvictedServiceGivesUpItsClusters(t *testing.T) {
	s := snapshotOf(2, isQueued).with(madeFrom("old", isAdmitted), nil)
	s.endpoints[s.service.Name] = 1

	status := planService(s, nil).status
	assert.True(t, meta.IsStatusConditionFalse(status.Conditions, rayv1.ConditionReady), "Kueue waits for this")
	assert.Nil(t, status.Upgrade)

	s.service.Status = *status
	removed := planService(s, nil).remove
	require.Len(t, removed, 1)
	assert.Equal(t, "old", removed[0].GetName())
}

func TestAdmittedServiceKeepsNoClusterThatKueueSuspended(t *testing.T) {
	assert.True(t, startsSuspension(snapshotOf(3, isAdmitted).with(withoutPods(madeFrom("old", isAdmitted)), nil)))

	s := snapshotOf(3, isAdmitted, fixture.Version("2"))
	s.with(withoutPods(madeFrom("old", isAdmitted)), madeFrom("next", isAdmitted, fixture.Version("2")))
	assert.Equal(t, "next", planService(s, nil).status.ActiveServiceStatus.RayClusterName)
}

func TestServiceWithStaleLabelsWaitsInTheQueue(t *testing.T) {
	waiting := withoutPods(madeFrom("waiting", isAdmitted, isQueued))
	assert.False(t, startsSuspension(snapshotOf(1, isAdmitted, isQueued).withOnlyPending(waiting)))

	// The first pass after the admission records it in the blueprint, and the second acts on it.
	waiting.RayCluster = planService(snapshotOf(2, isAdmitted).withOnlyPending(waiting), nil).edits[0].after
	assert.True(t, startsSuspension(snapshotOf(2, isAdmitted).withOnlyPending(waiting)))
}

func TestClusterThatKueueQueuesByItselfIsLeftToKueue(t *testing.T) {
	admittedAlone := func() *member {
		m := madeFrom("old", isQueued)
		fixture.Admitted(m.RayCluster)
		return m
	}
	noUpgrades := fixture.Strategy(rayv1.ServiceUpgradeNone)

	for name, s := range map[string]*snapshot{
		"running":   snapshotOf(1, isQueued).with(admittedAlone(), nil),
		"adopted":   snapshotOf(1, isQueued, noUpgrades).with(madeByKubeRay(admittedAlone()), nil),
		"preempted": snapshotOf(1).with(withoutPods(madeFrom("old")), nil),
	} {
		assert.False(t, startsSuspension(s), name)
		for _, edit := range planService(s, nil).edits {
			assert.Equal(t, edit.before.Spec.Suspend, edit.after.Spec.Suspend, name)
		}
	}
}

func TestTimeInTheQueueDoesNotCountAsInitializing(t *testing.T) {
	afterAnHour := func(generation int64, edit fixture.ServiceEdit) *metav1.Condition {
		s := snapshotOf(generation, edit).withOnlyPending(withoutPods(madeFrom("waiting", isQueued)))
		s.service.Annotations = map[string]string{rayv1.AnnotationInitializingTimeout: "10m"}
		s.service.Status.Conditions = []metav1.Condition{{
			Type:               rayv1.ConditionReady,
			Status:             metav1.ConditionFalse,
			Reason:             reasons.Initializing,
			LastTransitionTime: metav1.NewTime(now.Add(-time.Hour)),
		}}
		return meta.FindStatusCondition(planService(s, nil).status.Conditions, rayv1.ConditionReady)
	}

	assert.Equal(t, reasons.Initializing, afterAnHour(1, isQueued).Reason)
	ready := afterAnHour(2, isAdmitted)
	assert.Equal(t, reasons.Initializing, ready.Reason)
	assert.True(t, now.Equal(ready.LastTransitionTime.Time))
}

func TestMovingADrainToItsAnnotationStartsNoUpgrade(t *testing.T) {
	for seconds, upgrades := range map[string]bool{"60": false, "61": true} {
		s := snapshotOf(2, fixture.OnCluster(fixture.DrainAnnotation(seconds)))
		s.with(madeFrom("old", fixture.OnCluster(fixture.Drain(60))), nil)
		assert.Equal(t, upgrades, planService(s, nil).status.Upgrade != nil, seconds)
	}
}

func TestClusterKeepsItsDrainThroughItsOwnAdmission(t *testing.T) {
	cluster := madeFrom("old", fixture.OnCluster(fixture.Drain(60))).RayCluster
	fixture.Admitted(cluster)
	assert.EqualValues(t, 60, rayspec.Workers(&cluster.Spec)[0].DrainSeconds())
}

func TestUpgradeOfAnAdmittedServiceWarnsOfTheQuota(t *testing.T) {
	warningsOfUpgrade := func(edits ...fixture.ServiceEdit) []string {
		s := snapshotOf(2, append(edits, fixture.Version("2"))...).with(madeFrom("old", edits...), nil)
		s.endpoints[s.service.Name] = 1
		planned := planService(s, nil)
		require.NotNil(t, planned.status.Upgrade)

		var warnings []string
		for _, event := range planned.events {
			if event.warning {
				warnings = append(warnings, event.reason)
			}
		}
		return warnings
	}

	assert.Equal(t, []string{reasons.UpgradeBeyondQuota}, warningsOfUpgrade(isAdmitted))
	assert.Empty(t, warningsOfUpgrade())
}

func TestIncrementalUpgradeAsksSchedulersForTheMinimum(t *testing.T) {
	elastic := fixture.OnCluster(fixture.Replicas(5), func(c *rayv1.RayCluster) {
		fixture.Workers(c).MinReplicas = new(int32(2))
	})
	assert.Equal(t, new(int32(2)), fixture.Workers(midUpgrade(elastic).newCluster("next")).Replicas)
}
