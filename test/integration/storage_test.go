package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestRedisCleanupWaitsForTheHeadAndReportsFailure(t *testing.T) {
	h := startReady(t, fixture.Redis("redis:6379"))
	release := h.hold(h.Pods(head)[0])
	h.Delete(h.Cluster())
	h.AwaitPods(all, 0)
	h.quiet()
	job := &batchv1.Job{}
	assert.Error(t, h.Get("c-redis-cleanup", job))
	release()
	h.awaitExists("c-redis-cleanup", job)
	job.Status.StartTime = new(metav1.Now())
	job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobFailureTarget, Status: corev1.ConditionTrue}}
	require.NoError(t, admin.Status().Update(t.Context(), job))
	h.AwaitGone("c", &rayv1.RayCluster{})
	h.AwaitEvent("RedisKeysLeftBehind")
}

func TestRedisCleanupNeverBlocksDeletion(t *testing.T) {
	for name, before := range map[string]func(*harness){
		"the head lingers":             func(h *harness) { h.Edit(fixture.Annotate(rayv1.AnnotationCleanupTimeout, "1")) },
		"it is turned off":             func(h *harness) { h.Edit(func(c *rayv1.RayCluster) { c.Spec.GcsFaultToleranceOptions = nil }) },
		"the namespace is terminating": func(h *harness) { h.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: h.Namespace}}) },
		"another cluster has the same keys": func(h *harness) {
			twin := fixture.Cluster(fixture.Named("twin"), fixture.Redis("redis:6379"))
			twin.Spec.GcsFaultToleranceOptions.ExternalStorageNamespace = string(h.Cluster().UID)
			h.Create(twin)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := startReady(t, fixture.Redis("redis:6379"))
			h.hold(h.Pods(head)[0])
			before(h)
			h.Delete(h.Cluster())
			h.AwaitGone("c", &rayv1.RayCluster{})
			assert.Error(t, h.Get("c-redis-cleanup", &batchv1.Job{}))
		})
	}
}

func TestClaimIsRetainedAndAdopted(t *testing.T) {
	h := startReady(t, fixture.RocksDB(rayv1.GcsStorage{}))
	assert.Empty(t, h.Cluster().Finalizers)
	owners := func(count int) {
		h.Eventually(func(t *assert.CollectT) {
			claim := &corev1.PersistentVolumeClaim{}
			assert.NoError(t, h.Get("c-gcs-pvc", claim))
			assert.Len(t, claim.OwnerReferences, count)
		})
	}
	owners(1)
	h.Edit(fixture.RocksDB(rayv1.GcsStorage{DeletionPolicy: new("Retain"), StorageClassName: new("other")}))
	owners(0)
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "FailedToCreatePVC", "cannot be changed")
	h.Edit(fixture.RocksDB(rayv1.GcsStorage{}))
	owners(1)
}

func TestDisruptionBudgetsFollowTheSpec(t *testing.T) {
	h := startReady(t, fixture.Replicas(3), func(c *rayv1.RayCluster) { c.Spec.DisruptionBudget = &rayv1.DisruptionBudget{} })
	least := func(name string, want int) {
		h.Eventually(func(t *assert.CollectT) {
			budget := &policyv1.PodDisruptionBudget{}
			require.NoError(t, h.Get(name, budget))
			assert.Equal(t, want, budget.Spec.MinAvailable.IntValue())
		})
	}
	least("c-head", 1)
	least("c-workers-small", 2)
	h.Edit(fixture.Replicas(1), func(c *rayv1.RayCluster) { c.Spec.DisruptionBudget.ProtectHead = new(false) })
	least("c-workers-small", 0)
	h.AwaitGone("c-head", &policyv1.PodDisruptionBudget{})
	h.quiet()
}
