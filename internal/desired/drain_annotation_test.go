package desired

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestDrainAnnotationBuildsTheSamePodAsTheField(t *testing.T) {
	hashOf := func(edits ...fixture.Edit) string {
		return workerPod(builder(edits...)).Annotations[rayv1.AnnotationSpecHash]
	}
	field := fixture.Drain(60)
	annotation := fixture.DrainAnnotation("60")

	assert.Equal(t, workerPod(builder(field)).Spec, workerPod(builder(annotation)).Spec)
	assert.Equal(t, hashOf(field), hashOf(annotation))
	assert.Equal(t, hashOf(field), hashOf(fixture.Drain(5), annotation))
	assert.Equal(t, hashOf(), hashOf(fixture.DrainAnnotation("0")))
	assert.NotEqual(t, hashOf(field), hashOf(fixture.DrainAnnotation("61")))
}

func TestCronRunKeepsItsDrainThroughAdmission(t *testing.T) {
	cron := &rayv1.RayCronJob{}
	cron.Spec.JobTemplate = fixture.Job("", "true", fixture.Drain(60)).Spec

	cluster := &rayv1.RayCluster{Spec: *CronRun(cron, "run").Spec.RayClusterSpec}
	fixture.Admitted(cluster)
	assert.EqualValues(t, 60, rayspec.Workers(&cluster.Spec)[0].DrainSeconds())
	assert.Empty(t, cron.Spec.JobTemplate.RayClusterSpec.WorkerGroupSpecs[0].Template.Annotations)
}
