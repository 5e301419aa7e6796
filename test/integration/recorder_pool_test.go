package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/test/fixture"
)

// warmPoolWithASecret gives a pool of one ready cluster, whose head has the value hunter2secret.
func (r *recording) warmPoolWithASecret() *poolv1.RayClusterPool {
	r.Create(&corev1.Secret{ObjectMeta: r.Meta("keys"), StringData: map[string]string{"KEY": "hunter2secret"}})
	pool := fixture.Pool(1, fixture.Replicas(0), fixture.EnvFromSecret("keys"))
	r.Create(pool)
	r.Name = r.AwaitIdleClusters(1)[0].Name
	r.startRay()
	r.AwaitPool("Filled")
	return pool
}

func (r *recording) startPooledJob() *rayv1.RayJob {
	r.Create(fixture.PooledJob(rayv1.HTTPMode, "echo training"))
	job := r.AwaitRayStatus("j", "RUNNING")
	r.id = job.Status.JobID
	return job
}

// failUnseen has the job fail with the secret in its message, and lose its cluster, while no recorder runs.
func (r *recording) failUnseen() {
	r.ray.Print(r.id, "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 'hunter2secret'\n")
	r.ray.Exit(r.id, 1)
	_, job := r.AwaitEnd("j")
	require.Contains(r.T, job.Status.Message, "hunter2secret")

	r.Eventually(func(t *assert.CollectT) { assert.NotNil(t, r.Cluster().DeletionTimestamp) })
	r.Edit(func(cluster *rayv1.RayCluster) { cluster.Finalizers = nil })
	r.awaitClusterGone()
}

func (r *recording) awaitMaskedFailure() {
	record := r.awaitRecord("j", func(record history.Record) bool { return record.Outcome == history.Failed })
	r.Eventually(func(t *assert.CollectT) {
		objects, err := r.store.Objects(r.T.Context(), record.Key)
		require.NoError(t, err)
		assert.Contains(t, string(objects.Items[0]), "KeyError: '***'")
	})
	r.assertNoDocumentHas("hunter2")
}

func TestAPoolsClusterIsRecordedOnlyUnderTheJobThatTakesIt(t *testing.T) {
	r := startRecording(t)
	pool := r.warmPoolWithASecret()
	warm := r.Name
	job := r.startPooledJob()
	spare := r.AwaitIdleClusters(1)[0].Name
	r.showInRay(job.Status.RaySession, r.id, "it ran with hunter2secret\n")
	r.ray.Exit(r.id, 0)
	r.awaitClusterGone()

	record := r.awaitRecord("j", func(record history.Record) bool { return record.Outcome == history.Succeeded })
	assert.Equal(t, "p", record.Pool)
	assert.Equal(t, []string{warm}, record.Clusters)
	assert.Equal(t, job.Status.Pool.TakenTime.UTC(), record.Attempts[0].Start)
	assert.Equal(t, "it ran with ***\n", r.driverLog(record, 1))
	require.Len(t, record.Pods, 1)
	assert.Equal(t, 1, record.Pods[0].Attempt)
	assert.Len(t, r.store.List(r.Namespace, history.Query{}).Items, 1)

	// A finalizer of the test's keeps the cluster, to show that nothing was asked of the recorder.
	r.Name = spare
	r.AwaitPods(head, 1)
	r.Edit(func(cluster *rayv1.RayCluster) { cluster.Finalizers = append(cluster.Finalizers, "example.test/hold") })
	r.Update("p", pool, func() { pool.Spec.Size = 0 })
	r.Eventually(func(t *assert.CollectT) { assert.Equal(t, []string{"example.test/hold"}, r.Cluster().Finalizers) })
	assert.False(t, lastsnapshot.HasAnnotations(r.Cluster()))
}

func TestAPoolsSecretsAreMaskedThoughTheRecorderNeverSawTheCluster(t *testing.T) {
	r := startRecording(t)
	r.stopRecorder()
	r.warmPoolWithASecret()
	r.startPooledJob()
	r.failUnseen()

	r.startRecorder()
	r.awaitMaskedFailure()
}

func TestAPoolsSecretsAreMaskedThoughThePoolHasGone(t *testing.T) {
	r := startRecording(t)
	pool := r.warmPoolWithASecret()
	r.startPooledJob()
	r.awaitRecord("j", func(record history.Record) bool { return len(record.Attempts) > 0 && record.Attempts[0].Ray != nil })
	r.stopRecorder()
	r.Delete(pool)
	r.failUnseen()

	r.startRecorder()
	r.awaitMaskedFailure()
}
