package desired

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestRedis(t *testing.T) {
	b := builder(fixture.TLS, fixture.Autoscaler(""), fixture.Redis("redis:6379"), func(c *rayv1.RayCluster) {
		c.UID = "uid"
		c.Spec.GcsFaultToleranceOptions.RedisPassword = &rayv1.RedisCredential{Value: "hunter2"}
	})
	ray := headPod(b).Spec.Containers[0]
	assert.Subset(t, envOf(ray), texts{
		"RAY_REDIS_ADDRESS":              "redis:6379",
		"REDIS_PASSWORD":                 "hunter2",
		"RAY_external_storage_namespace": "uid",
	})
	assert.Contains(t, ray.Args[0], `"--redis-password=$REDIS_PASSWORD"`)
	assert.NotContains(t, ray.Args[0], "hunter2")
	assert.Equal(t, "600", envOf(workerPod(b).Spec.Containers[0])["RAY_gcs_rpc_server_reconnect_timeout_s"])

	cleanup := b.CleanupJob().Spec.Template
	assert.Equal(t, "redis-cleanup", cleanup.Labels[rayv1.LabelNodeType])
	assert.Len(t, cleanup.Spec.Containers, 1)
	assert.NotContains(t, envOf(cleanup.Spec.Containers[0]), "RAY_USE_TLS")

	head := rayspec.Head(&b.Cluster.Spec)
	before := b.SpecHash(head)
	b.Cluster.Spec.GcsFaultToleranceOptions.CleanupResources = new(fixedResources("1", "1Gi"))
	assert.Equal(t, "1", b.CleanupJob().Spec.Template.Spec.Containers[0].Resources.Limits.Cpu().String())
	assert.Equal(t, before, b.SpecHash(head))
}

func TestRocksDB(t *testing.T) {
	pod := headPod(builder(fixture.RocksDB(rayv1.GcsStorage{ClaimName: "mine", SubPath: "a"})))
	assert.Subset(t, envOf(pod.Spec.Containers[0]), texts{"RAY_gcs_storage": "rocksdb", "RAY_gcs_storage_path": "/data/gcs"})
	assert.Contains(t, pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{
		Name:      "gcs-storage",
		MountPath: "/data/gcs",
		SubPath:   "a",
	})
	assert.Equal(t, "mine", pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
}

func TestCollector(t *testing.T) {
	pod := headPod(builder(fixture.Autoscaler(""), fixture.Token, fixture.History("STORAGE_BACKEND=s3")))
	ray, collector := pod.Spec.Containers[0], pod.Spec.Containers[2]
	assert.Subset(t, envOf(collector), texts{
		"RAY_ROLE":              "Head",
		"STORAGE_BACKEND":       "s3",
		"RAY_AUTH_TOKEN":        "c/auth_token",
		"RAY_DASHBOARD_ADDRESS": "http://localhost:8265",
	})
	assert.Subset(t, ray.VolumeMounts, collector.VolumeMounts)
	assert.Equal(t, "true", envOf(ray)["RAY_enable_ray_event"])

	handWritten := workerPod(builder(func(c *rayv1.RayCluster) {
		spec := &fixture.Workers(c).Template.Spec
		spec.Containers = append(spec.Containers, corev1.Container{Name: CollectorContainerName})
	}))
	assert.Equal(t, "true", envOf(handWritten.Spec.Containers[0])["RAY_enable_ray_event"])
	assert.Equal(t, "/tmp/ray", handWritten.Spec.Containers[1].VolumeMounts[0].MountPath)
}
