package rayservice

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validation"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/statusfit"
	"github.com/heliostat/heliostat/test/fixture"
)

// noise packs to about three quarters of its size.
func noise(seed byte, size int) string {
	random := make([]byte, size/2)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(random)
	return hex.EncodeToString(random)
}

func withLargeConfig(s *rayv1.RayService) {
	s.Spec.ServeConfigV2 = "applications: [{import_path: 'a:b', args: {data: x" + noise(0, 150<<10) + "}}]"
}

func withLargeTemplate(seed byte) fixture.ServiceEdit {
	return fixture.OnCluster(func(c *rayv1.RayCluster) {
		container := &c.Spec.WorkerGroupSpecs[0].Template.Spec.Containers[0]
		container.Env = append(container.Env, corev1.EnvVar{Name: "DATA", Value: noise(seed, 400<<10)})
	})
}

func TestLargeConfigFitsBesideALargeTemplate(t *testing.T) {
	first := snapshotOf(1, withLargeConfig, withLargeTemplate(1))
	require.Empty(t, first.faults)
	require.NoError(t, validation.ValidateAnnotationsSize(first.newCluster("old").Annotations))

	old := madeFrom("old", withLargeConfig, withLargeTemplate(1))
	delete(old.Annotations, rayv1.AnnotationServeConfig)
	old.RayCluster = planService(first.with(old, nil), nil).edits[0].after
	require.NoError(t, validation.ValidateAnnotationsSize(old.Annotations))
	assert.Equal(t, first.serveConfig, old.acceptedConfig())
	assert.Empty(t, planService(snapshotOf(1, withLargeConfig, withLargeTemplate(1)).with(old, nil), nil).edits)

	resize := fixture.OnCluster(fixture.Replicas(5))
	resized := planService(snapshotOf(2, withLargeConfig, withLargeTemplate(1), resize).with(old, nil), nil)
	assert.Empty(t, resized.status.PendingServiceStatus.RayClusterName)
	assert.EqualValues(t, 5, *resized.edits[0].after.Spec.WorkerGroupSpecs[0].Replicas)

	edited := planService(snapshotOf(2, withLargeConfig, withLargeTemplate(2)).with(old, nil), nil)
	require.NotNil(t, edited.status.Upgrade)
	assert.Equal(t, "a change to spec.rayClusterConfig.workerGroupSpecs[0].template", edited.status.Upgrade.Cause)
}

func TestAnnotationsThatCannotFitAreAFault(t *testing.T) {
	annotate := func(s *rayv1.RayService) { s.Annotations = map[string]string{"notes": noise(1, 100<<10)} }
	assert.Empty(t, snapshotOf(1, annotate).faults)
	assert.Contains(t, snapshotOf(1, annotate, withLargeConfig).faults.String(), "a cluster's annotations")
}

func TestAliasesThatWouldExplodeAreAFault(t *testing.T) {
	s := snapshotOf(1, func(s *rayv1.RayService) {
		s.Spec.ServeConfigV2 = "a: &a " + strings.Repeat("x", 100<<10) + "\nb: [" + strings.Repeat("*a, ", 900) + "]"
	})
	assert.Contains(t, s.faults.String(), "spec.serveConfigV2: takes more than 2 MiB")
}

func TestPackedAnnotationsThatWouldExplodeAreIgnored(t *testing.T) {
	many := "[" + strings.Repeat("{},", 1<<20) + "{}]"
	m := madeFrom("old")
	m.Annotations[rayv1.AnnotationBlueprint] = packed.Pack(`{"spec":{"workerGroupSpecs":` + many + `}}`)
	m.Annotations[rayv1.AnnotationServeConfig] = packed.Pack(`{"applications":` + many + `}`)
	assert.Nil(t, storedBlueprint(m.RayCluster))
	assert.Empty(t, m.acceptedConfig())

	assert.Empty(t, packed.Unpack(packed.Pack(strings.Repeat(" ", 5<<20))))
}

func TestStatusSaysWhatItLeavesOut(t *testing.T) {
	s := snapshotOf(1).with(madeFrom("old"), nil)
	assert.Nil(t, meta.FindStatusCondition(planService(s, nil).status.Conditions, rayv1.ConditionStatusTruncated))

	s.active.report.Omitted = ray.Omitted{Applications: 7, Messages: 2}
	truncated := causeIfTrue(planService(s, nil).status, rayv1.ConditionStatusTruncated)
	require.NotNil(t, truncated)
	assert.Contains(t, truncated.Message, "RayCluster old: applicationStatuses leaves out 7 applications, 0 deployments and 2")
}

func TestApplicationsGiveWayToALargeSpec(t *testing.T) {
	s := snapshotOf(2, withLargeTemplate(1), withLargeTemplate(2), withLargeTemplate(3)).with(madeFrom("old"), nil)
	for i := range 40 {
		failed := ray.Application{Status: serveDeployFailed, Message: strings.Repeat("t", 3000)}
		s.active.report.Applications[fmt.Sprint("app", i)] = failed
	}

	status := planService(s, nil).status
	assert.True(t, statusfit.Fits(status, &s.service.Spec))
	assert.Equal(t, "ApplicationDeployFailed", status.Reason)
	assert.NotNil(t, status.Upgrade)
	assert.True(t, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionStatusTruncated))
}

func TestCredentialThatWasCutInTwoIsHidden(t *testing.T) {
	s := snapshotOf(1, func(s *rayv1.RayService) {
		s.Spec.ServeConfigV2 = `applications: [{args: {a: "x\":\"y", Api_Key: "hf_abc\"defghij"}}]`
	})
	assert.Equal(t, "got [hidden][...][hidden] here", s.sanitize(`got hf_abc"d`+clip.Gap+`efghij here`))
}
