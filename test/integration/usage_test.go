package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// schedule puts a pod on a node, and gives the start that its kubelet reports.
func (h *harness) schedule(pod corev1.Pod) time.Time {
	binding := &corev1.Binding{ObjectMeta: h.Meta(pod.Name), Target: corev1.ObjectReference{Kind: "Node", Name: "node"}}
	require.NoError(h.T, admin.SubResource("binding").Create(h.T.Context(), &pod, binding))

	require.NoError(h.T, h.Get(pod.Name, &pod))
	status := *pod.Status.DeepCopy()
	status.StartTime = new(metav1.Now().Rfc3339Copy())
	h.setStatus(pod, status)
	return status.StartTime.Time
}

// awaitHeldCPUs gives the time at which the job's meter came to a number.
func (h *harness) awaitHeldCPUs(cpus float64) time.Time {
	h.T.Helper()
	job := h.AwaitJob("j", func(status *rayv1.RayJobStatus) bool {
		return status.ResourceMeter != nil && status.ResourceMeter.Held.CPU == cpus
	})
	return job.Status.ResourceMeter.Time.Time
}

func TestResourceSecondsSurviveScalingARestartAndASuspension(t *testing.T) {
	r := startJobRun(t, rayv1.HTTPMode)
	// Each pod requests 100m and 512Mi.
	const cpus, memory = 0.1, 0.5
	firstHead := r.Pods(head)[0]
	headStart := r.schedule(firstHead)
	r.awaitHeldCPUs(cpus)

	t.Log("a worker starts while the operator is down")
	cluster := r.Cluster()
	r.Update(cluster.Name, cluster, func() { fixture.Replicas(1)(cluster) })
	added := r.AwaitPods(worker, 1)[0]
	r.stop()
	workerStart := r.schedule(added)
	time.Sleep(3 * time.Second)
	r.startOperator()
	r.awaitHeldCPUs(2 * cpus)

	t.Log("the time that passes causes no writes")
	r.quiet()
	time.Sleep(3 * time.Second)
	assert.Empty(t, r.takeWrites())

	t.Log("a worker counts until it has gone")
	r.Update(cluster.Name, cluster, func() { fixture.Replicas(0)(cluster) })
	r.Eventually(func(t *assert.CollectT) {
		require.NoError(t, r.Get(added.Name, &added))
		assert.NotNil(t, added.DeletionTimestamp)
	})
	r.quiet()
	r.awaitHeldCPUs(2 * cpus)
	r.Delete(&added, client.GracePeriodSeconds(0))
	workerEnd := r.awaitHeldCPUs(cpus)

	t.Log("a suspended job holds nothing")
	r.editJob(func(spec *rayv1.RayJobSpec) { spec.Suspend = true })
	r.AwaitStage("j", rayv1.JobSuspended)
	headEnd := r.awaitHeldCPUs(0)
	require.NoError(t, client.IgnoreNotFound(admin.Delete(t.Context(), &firstHead, client.GracePeriodSeconds(0))))
	time.Sleep(2 * time.Second)

	r.editJob(func(spec *rayv1.RayJobSpec) { spec.Suspend = false })
	r.runAttempt()
	secondStart := r.schedule(r.Pods(head)[0])
	r.awaitHeldCPUs(cpus)
	r.editJob(func(spec *rayv1.RayJobSpec) { spec.ActiveDeadlineSeconds = new(int32(1)) })
	status := r.AwaitStage("j", rayv1.JobFailed).Status

	// A pod is bound just before it starts, so its count may begin a second early or late.
	seconds := (headEnd.Sub(headStart) + workerEnd.Sub(workerStart) + status.EndTime.Sub(secondStart)).Seconds()
	assert.InDelta(t, seconds, status.ResourceSeconds.CPU/cpus, 2)
	assert.InDelta(t, seconds, status.ResourceSeconds.MemoryGiB/memory, 2)
	assert.Zero(t, status.ResourceSeconds.GPU)
}

func TestAServicesNewOwnerReachesItsClusterInPlace(t *testing.T) {
	w := startService(t)
	active := w.AwaitServing()
	pods := w.Pods(all)

	w.EditService(func(s *rayv1.RayService) { metav1.SetMetaDataAnnotation(&s.ObjectMeta, rayv1.AnnotationOwner, "ann") })

	w.Eventually(func(t *assert.CollectT) { assert.Equal(t, "ann", w.Cluster().Annotations[rayv1.AnnotationOwner]) })
	w.assertUntouched(pods)
	w.AwaitClusters(active)
}
