package validate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestPoolTemplate(t *testing.T) {
	fixedName := func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.HeadService = &corev1.Service{}
		c.Spec.HeadGroupSpec.HeadService.Name = "head"
	}
	noContainers := func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.Template.Spec.Containers = nil }
	elsewhere := func(c *rayv1.RayCluster) { c.Spec.ManagedBy = new(rayv1.ManagedByMultiKueue) }

	sound := fixture.Pool(2, fixture.TLS, fixture.Token, fixture.DenyAll, fixture.Redis("redis:6379"))
	assert.Empty(t, Pool(sound, config.Default()).Faults)
	for field, edit := range map[string]fixture.Edit{
		"suspend:":                  fixture.Suspend(true),
		"idlePolicy:":               fixture.Idle(time.Hour, rayv1.IdleDelete),
		"managedBy:":                elsewhere,
		"headGroupSpec:":            fixedName,
		"headGroupSpec.template":    noContainers,
		"gcsFaultToleranceOptions:": fixture.RocksDB(rayv1.GcsStorage{ClaimName: "shared"}),
	} {
		assert.Contains(t, Pool(fixture.Pool(2, edit), config.Default()).Faults.String(), "spec.rayClusterSpec."+field)
	}
}

var queued = map[string]string{"kueue.x-k8s.io/queue-name": "q"}

func TestPoolSettingsWithNoEffectAreWarnedOf(t *testing.T) {
	pool := fixture.Pool(3)
	pool.Spec.MaxClusters = new(int32(2))
	pool.Labels = queued
	result := Object(pool, config.Default())
	assert.Empty(t, result.Faults)
	assert.Contains(t, result.Warnings.String(), "spec.size: is above maxClusters")
	assert.Contains(t, result.Warnings.String(), "move it to spec.clusterMetadata.labels")
}

func TestPooledJob(t *testing.T) {
	job := fixture.PooledJob("", "true")
	job.Spec.BackoffLimit = new(int32(2))
	job.Spec.Suspend = true
	job.Spec.TTLSecondsAfterFinished = 60
	assert.Empty(t, Job(job, config.Default()))

	for words, edit := range map[string]fixture.JobEdit{
		"spec.rayClusterSpec: cannot be used with a pool": func(j *rayv1.RayJob) { j.Spec.RayClusterSpec = &fixture.Cluster().Spec },
		"spec.submissionMode: SidecarMode":                func(j *rayv1.RayJob) { j.Spec.SubmissionMode = rayv1.SidecarMode },
		"spec.clusterSelector: names a pool, and Kueue":   func(j *rayv1.RayJob) { j.Labels = queued },
		"spec.clusterSelector: names both":                func(j *rayv1.RayJob) { j.Spec.ClusterSelector[rayv1.LabelCluster] = "c" },
		"spec.clusterSelector: has no valid name":         func(j *rayv1.RayJob) { j.Spec.ClusterSelector[rayv1.LabelPool] = "../p" },
		"spec.clusterSelector: needs the key":             func(j *rayv1.RayJob) { j.Spec.ClusterSelector[rayv1.LabelPool] = "" },
	} {
		job := fixture.PooledJob("", "true")
		edit(job)
		assert.Contains(t, Job(job, config.Default()).String(), words)
	}
}
