package rayservice

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

func uriOf(code string) string { return codestore.ZipRef(codestore.Digest([]byte(code))).URI() }

func storedCode(code string, replicas int) fixture.ServiceEdit {
	const format = "applications: [{name: hello, import_path: 'm:app', runtime_env: {working_dir: '%s'}, " +
		"deployments: [{name: D, num_replicas: %d}]}]"
	return func(s *rayv1.RayService) { s.Spec.ServeConfigV2 = fmt.Sprintf(format, uriOf(code), replicas) }
}

func onNewCluster(s *rayv1.RayService) {
	metav1.SetMetaDataAnnotation(&s.ObjectMeta, rayv1.AnnotationCodeRollout, rayv1.CodeRolloutNewCluster)
}

func TestChangedCodeTakesANewClusterOnlyIfAsked(t *testing.T) {
	type edits = []fixture.ServiceEdit
	one := storedCode("one", 1)
	two := storedCode("two", 1)

	for name, test := range map[string]struct {
		before, after edits
		upgrades      bool
	}{
		"by default":              {before: edits{one}, after: edits{two}},
		"asked":                   {before: edits{one, onNewCluster}, after: edits{two, onNewCluster}, upgrades: true},
		"asked with the edit":     {before: edits{one}, after: edits{two, onNewCluster}, upgrades: true},
		"no longer asked":         {before: edits{one, onNewCluster}, after: edits{two}},
		"asked, with no new code": {before: edits{one}, after: edits{storedCode("one", 3), onNewCluster}},
		"with no upgrades": {
			before: edits{one, onNewCluster},
			after:  edits{two, onNewCluster, fixture.Strategy(rayv1.ServiceUpgradeNone)},
		},
	} {
		s := snapshotOf(2, test.after...).with(madeFrom("old", test.before...), nil)
		status := planService(s, nil).status
		if !test.upgrades {
			assert.Nil(t, status.Upgrade, name)
			assert.Equal(t, s.serveConfig, planOrders(s)["old"].Config, name)
			continue
		}
		require.NotNil(t, status.Upgrade, name)
		assert.Equal(t, "a change to the code in spec.serveConfigV2", status.Upgrade.Cause)
		assert.Contains(t, planOrders(s)["old"].Config, uriOf("one"), name)
	}
}

func TestFirstClusterTakesCorrectedCodeInPlace(t *testing.T) {
	s := snapshotOf(2, storedCode("two", 1), onNewCluster)
	s.pending = madeFrom("first", storedCode("one", 1), onNewCluster)
	s.assignConfigs()
	assert.Contains(t, s.pending.ordered, uriOf("two"))
}

func TestCancelledUpgradeIsNotRolledOutUntilTheActiveClusterHasTheConfig(t *testing.T) {
	for replicas, want := range map[int]bool{1: true, 3: false} {
		s := snapshotOf(3, storedCode("one", replicas), onNewCluster)
		s.with(madeFrom("old", storedCode("one", 1), onNewCluster), madeFrom("next", storedCode("two", 1), onNewCluster))

		status := planService(s, nil).status
		assert.Empty(t, status.PendingServiceStatus.RayClusterName)
		assert.Equal(t, want, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionRolledOut))
		assert.Equal(t, !want, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionReconciling))
	}
}

func TestClusterNamesTheCodeOfItsAcceptedConfigInPlainText(t *testing.T) {
	listed := func(s *snapshot) string {
		p := planService(s, nil)
		require.NotEmpty(t, p.edits)
		return p.edits[0].after.Annotations[rayv1.AnnotationServeCode]
	}
	edited := func(edits ...fixture.ServiceEdit) *snapshot {
		return snapshotOf(2, edits...).with(madeFrom("old", storedCode("one", 1)), nil)
	}

	assert.Equal(t, uriOf("two"), listed(edited(storedCode("two", 1))))
	assert.Equal(t, uriOf("one"), listed(edited(storedCode("two", 1), onNewCluster)))
	assert.Empty(t, listed(edited()))

	s := edited(storedCode("two", 1))
	s.active.report.UnusableCode = cause.New(reasons.StoredCodeMissing, "it is not stored")
	assert.Equal(t, uriOf("one"), listed(s))
	stalled := meta.FindStatusCondition(planService(s, nil).status.Conditions, rayv1.ConditionStalled)
	require.NotNil(t, stalled)
	assert.Equal(t, reasons.StoredCodeMissing, stalled.Reason)
	assert.Equal(t, "RayCluster old: it is not stored. Store it again with `kubectl ray serve deploy`", stalled.Message)
}

func TestRolledOutLastsUntilThereIsAnotherVersion(t *testing.T) {
	one := storedCode("one", 1)
	served := planService(snapshotOf(1, one).with(madeFrom("old", one), nil), nil).status
	require.True(t, meta.IsStatusConditionTrue(served.Conditions, rayv1.ConditionRolledOut))

	withoutHead := func(edits ...fixture.ServiceEdit) *metav1.Condition {
		s := snapshotOf(2, edits...).with(madeFrom("old", one), nil)
		s.service.Status.Conditions = served.Conditions
		s.active.head = nil
		return meta.FindStatusCondition(planService(s, nil).status.Conditions, rayv1.ConditionRolledOut)
	}
	suspend := func(s *rayv1.RayService) { s.Spec.Suspend = true }
	assert.Equal(t, metav1.ConditionTrue, withoutHead(one, fixture.OnCluster(fixture.Replicas(5)), suspend).Status)
	assert.Equal(t, metav1.ConditionFalse, withoutHead(storedCode("two", 1)).Status)
	assert.Equal(t, metav1.ConditionFalse, withoutHead(one, fixture.Version("2")).Status)
	assert.Nil(t, withoutHead(), "a service without stored code has no such condition")
}
