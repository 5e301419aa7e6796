package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

func onSpotNodes(job *rayv1.RayJob) {
	job.Spec.FailurePolicy = &rayv1.FailurePolicy{DisruptionLimit: new(int32(5))}
	job.Spec.RayClusterSpec.NodeLossTimeoutSeconds = new(int32(1))
	job.Spec.RayClusterSpec.WorkerGroupSpecs[0].Replicas = new(int32(1))
}

// markNodeLost does to a pod what the node controller does.
func (r *jobRun) markNodeLost(pod corev1.Pod) {
	status := *pod.Status.DeepCopy()
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()},
		{Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
	}
	r.setStatus(pod, status)
}

func (r *jobRun) awaitCheckForDisruption() {
	r.T.Helper()
	r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool {
		return meta.FindStatusCondition(status.Conditions, rayv1.ConditionComplete).Reason == "CheckingForDisruption"
	})
}

func TestJobOutlastsDisruptionsAndNotItsBug(t *testing.T) {
	r := startJobRun(t, rayv1.K8sJobMode, onSpotNodes)

	r.markNodeLost(r.Pods(head)[0])
	r.runAttempt()

	r.Delete(&r.Pods(head)[0])
	r.runAttempt()

	r.Delete(r.Cluster())
	r.runAttempt()

	// Ray fails the driver first, and the operator is replaced before Kubernetes has marked the worker.
	r.ray.LoseNode(fake.Vanished)
	r.ray.Exit(r.id, 1)
	r.awaitCheckForDisruption()
	r.stop()
	r.startOperator()
	r.quiet()
	r.markNodeLost(r.Pods(worker)[0])
	r.runAttempt()
	assert.Contains(t, fixture.HeadContainer(r.Cluster()).Env, corev1.EnvVar{Name: "HELIOSTAT_JOB_ATTEMPT", Value: "5"})

	r.ray.Exit(r.id, 1)
	outcome, job := r.AwaitEnd("j")
	assert.Equal(t, "Failed/FAILED/AppFailed", outcome)
	assert.Nil(t, job.Status.Disruption)
	assert.EqualValues(t, 4, job.Status.Disrupted)
	assert.Equal(t, new(int32(5)), job.Status.Failed)

	require.Len(t, job.Status.FailedAttempts, 5)
	for i, reason := range []string{"NodeLost", "PodDeleted", "ClusterDeleted", "NodeLost"} {
		attempt := job.Status.FailedAttempts[i]
		require.NotNil(t, attempt.Disruption, attempt.Message)
		assert.Equal(t, reason, attempt.Disruption.Reason)
		assert.Equal(t, rayv1.ReasonAppFailed, attempt.Reason)
	}
	r.AwaitEvent("Disrupted")
}

func TestJobsOwnPodsFailuresAreNoDisruptions(t *testing.T) {
	for name, crash := range map[string]func(*jobRun){
		"head": func(r *jobRun) { r.kill(r.Pods(head)[0], "OOMKilled", 137) },
		"worker": func(r *jobRun) {
			r.kill(r.Pods(worker)[0], "OOMKilled", 137)
			r.ray.LoseNode(fake.Vanished)
			r.ray.Exit(r.id, 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := startJobRun(t, rayv1.HTTPMode, onSpotNodes)
			crash(r)

			_, job := r.AwaitEnd("j")
			assert.Equal(t, rayv1.ReasonAppFailed, job.Status.Reason)
			assert.Nil(t, job.Status.Disruption)
			assert.Len(t, job.Status.FailedAttempts, 1)
		})
	}
}

func TestJobThatLosesItsHeadWhileStartingSpendsNoAttempt(t *testing.T) {
	r := newJobRun(t, rayv1.HTTPMode, onSpotNodes, func(job *rayv1.RayJob) { job.Spec.FailurePolicy = nil })
	r.AwaitStage("j", rayv1.JobInitializing)
	r.startRay()
	first := r.Pods(head)[0]
	r.markNodeLost(first)

	r.startRay(first)
	r.settle()
	r.ray.Exit(r.AwaitRayStatus("j", "RUNNING").Status.JobID, 1)
	_, job := r.AwaitEnd("j")
	assert.EqualValues(t, 1, job.Status.Attempt)
	assert.Nil(t, job.Status.Disruption, "the bug has nothing to do with a head that the job never had")
}

func TestDisruptionIsKeptThoughItsPodGoesAtFirstSight(t *testing.T) {
	evict := func(r *jobRun, pod corev1.Pod) {
		r.setStatus(pod, corev1.PodStatus{Phase: corev1.PodFailed, Conditions: []corev1.PodCondition{{
			Type:               corev1.DisruptionTarget,
			Status:             corev1.ConditionTrue,
			Reason:             corev1.PodReasonTerminationByKubelet,
			LastTransitionTime: metav1.Now(),
		}}})
	}
	noWait := func(job *rayv1.RayJob) { job.Spec.RayClusterSpec.NodeLossTimeoutSeconds = new(int32(0)) }

	for reason, disrupt := range map[string]func(*jobRun, corev1.Pod){"NodeLost": (*jobRun).markNodeLost, "Evicted": evict} {
		t.Run(reason, func(t *testing.T) {
			r := startJobRun(t, rayv1.HTTPMode, onSpotNodes, noWait)
			disrupted := r.Pods(worker)[0]
			disrupt(r, disrupted)
			r.AwaitGone(disrupted.Name, &corev1.Pod{})

			record := r.Cluster().Status.LastWorkerDisruption
			require.NotNil(t, record)
			assert.Equal(t, reason, record.Reason)
			assert.Equal(t, disrupted.Name, record.PodName)
			if reason == "Evicted" {
				r.Eventually(func(t *assert.CollectT) {
					assert.NotNil(t, r.Cluster().Status.WorkerGroups[0].LastFailure, "the back-off is kept too")
				})
			}

			r.ray.LoseNode(fake.Vanished)
			r.ray.Exit(r.id, 1)
			r.AwaitJob("j", func(status *rayv1.RayJobStatus) bool { return status.Disrupted == 1 })
		})
	}
}
