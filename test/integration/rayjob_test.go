package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestJobIsRevivedSuspendedAndResumed(t *testing.T) {
	h := start(t)
	job := fixture.Job(rayv1.InteractiveMode, "")
	job.Spec.Suspend = true
	h.Create(job)
	assert.Contains(t, h.AwaitStage("j", rayv1.JobValidationFailed).Status.Message, "spec.suspend: needs shutdownAfterJobFinishes")
	h.Update("j", job, func() { job.Spec.ShutdownAfterJobFinishes = true })
	assert.Nil(t, h.AwaitStage("j", rayv1.JobSuspended).Status.StartTime)

	h.Update("j", job, func() { job.Spec.Suspend = false })
	first := h.AwaitStage("j", rayv1.JobInitializing).Status.RayClusterName
	h.AwaitPods(all, 2)
	h.settle()
	h.AwaitStage("j", rayv1.JobWaiting)
	h.quiet()

	h.Update("j", job, func() { job.Spec.Suspend = true })
	assert.Empty(t, h.AwaitStage("j", rayv1.JobSuspended).Status.RayClusterName)
	assert.Error(t, h.Get(first, &rayv1.RayCluster{}))
	h.Delete(job)
	h.awaitExists("j", job, false)
}

func TestJobCarriesItsClustersCauseAndGivesUpOnAHopelessHead(t *testing.T) {
	h := start(t)
	h.Create(fixture.Job("", "true"))
	h.AwaitStage("j", rayv1.JobInitializing)
	crashing := func(restarts int32) {
		h.setStatus(h.AwaitPods(head, 1)[0], corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
			Name: "ray-head", RestartCount: restarts, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}},
		}}})
	}
	crashing(1)
	h.AwaitJob("j", func(status *rayv1.RayJobStatus) bool {
		return meta.FindStatusCondition(status.Conditions, rayv1.ConditionComplete).Reason == "OOMKilled"
	})
	crashing(3)
	outcome, job := h.AwaitEnd("j")
	assert.Equal(t, "Failed//SubmissionFailed", outcome)
	assert.Contains(t, job.Status.Message, "OOMKilled")
}

func TestCronJobKeepsOneActiveJob(t *testing.T) {
	h := start(t)
	cron := &rayv1.RayCronJob{ObjectMeta: h.Meta("tick"), Spec: rayv1.RayCronJobSpec{
		Schedule: "@every 1s", JobMetadata: rayv1.JobMetadata{Labels: map[string]string{"queue": "a"}},
		JobTemplate: rayv1.RayJobSpec{ClusterSelector: map[string]string{rayv1.LabelCluster: "absent"}}, ConcurrencyPolicy: rayv1.ForbidConcurrent,
	}}
	h.Create(cron)
	h.AwaitEvent("RayClusterNotFound")
	h.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, h.Get("tick", cron))
		assert.Len(t, cron.Status.Active, 1)
	})
	assert.Equal(t, "a", h.AwaitStage(cron.Status.Active[0].Name, rayv1.JobInitializing).Labels["queue"])
}
