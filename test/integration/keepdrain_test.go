package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// admit edits a spec as Kueue does, but leaves it suspended, so that no test needs Ray.
func admit(spec *rayv1.RayClusterSpec) {
	cluster := &rayv1.RayCluster{Spec: *spec}
	fixture.Admitted(cluster)
	cluster.Spec.Suspend = spec.Suspend
	*spec = cluster.Spec
}

func TestEachKindGetsItsDrainBackAfterAnAdmission(t *testing.T) {
	h := start(t)
	cluster := fixture.Cluster(fixture.Drain(60), fixture.Suspend(true))
	job := fixture.Job("", "true", fixture.Drain(60))
	job.Spec.Suspend = true
	job.Spec.ShutdownAfterJobFinishes = true
	service := fixture.Service(fixture.OnCluster(fixture.Drain(60), fixture.Suspend(true)))

	h.Create(cluster)
	h.Create(job)
	h.Create(service)
	h.AwaitCondition(rayv1.ConditionSuspended, "True")
	h.AwaitStage(job.Name, rayv1.JobSuspended)
	h.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.ObservedGeneration > 0 })

	h.Update(cluster.Name, cluster, func() { admit(&cluster.Spec) })
	h.Update(job.Name, job, func() { admit(job.Spec.RayClusterSpec) })
	h.Update(service.Name, service, func() { admit(&service.Spec.RayClusterConfig) })

	h.Eventually(func(t *assert.CollectT) {
		require.NoError(t, h.Get(cluster.Name, cluster))
		require.NoError(t, h.Get(job.Name, job))
		require.NoError(t, h.Get(service.Name, service))
		for _, spec := range []*rayv1.RayClusterSpec{&cluster.Spec, job.Spec.RayClusterSpec, &service.Spec.RayClusterConfig} {
			assert.EqualValues(t, 60, ptr.Deref(spec.WorkerGroupSpecs[0].DrainTimeoutSeconds, 0))
			assert.True(t, rayspec.AdmittedByKueue(spec))
		}
	})
}
