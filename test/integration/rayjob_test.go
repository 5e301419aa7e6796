package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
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
	h.AwaitGone("j", job)
}

// crashLoop is the status of a head that has run out of memory again and again.
func crashLoop(restarts int32) corev1.PodStatus {
	container := corev1.ContainerStatus{Name: "ray-head", RestartCount: restarts}
	container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}
	return corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{container}}
}

func TestJobCarriesItsClustersCauseAndGivesUpOnAHopelessHead(t *testing.T) {
	h := start(t)
	h.Create(fixture.Job("", "true"))
	h.AwaitStage("j", rayv1.JobInitializing)

	h.setStatus(h.AwaitPods(head, 1)[0], crashLoop(1))
	h.AwaitJob("j", func(status *rayv1.RayJobStatus) bool {
		return meta.FindStatusCondition(status.Conditions, rayv1.ConditionComplete).Reason == "OOMKilled"
	})

	h.setStatus(h.AwaitPods(head, 1)[0], crashLoop(3))
	outcome, job := h.AwaitEnd("j")
	assert.Equal(t, "Failed//SubmissionFailed", outcome)
	assert.Contains(t, job.Status.Message, "OOMKilled")
}

func TestCronJobKeepsOneActiveJob(t *testing.T) {
	h := start(t)
	// Each job waits for a cluster that never comes, and so stays active.
	cron := &rayv1.RayCronJob{ObjectMeta: h.Meta("tick"), Spec: rayv1.RayCronJobSpec{
		Schedule:          "@every 1s",
		Suspend:           true,
		ConcurrencyPolicy: rayv1.ForbidConcurrent,
		JobMetadata:       rayv1.JobMetadata{Labels: map[string]string{"queue": "a"}},
		JobTemplate:       rayv1.RayJobSpec{ClusterSelector: map[string]string{rayv1.LabelCluster: "absent"}},
	}}
	h.Create(cron)
	jobNames := func() []string {
		var jobs rayv1.RayJobList
		require.NoError(t, h.Client.List(t.Context(), &jobs, client.InNamespace(h.Namespace)))
		var names []string
		for _, job := range jobs.Items {
			names = append(names, job.Name)
		}
		return names
	}

	// Ticks within one minute share a job, so the test supplies the run of an earlier minute.
	earlier := desired.CronRun(cron, "earlier")
	h.Create(earlier)
	h.AwaitEvent("RayClusterNotFound")
	h.Update("tick", cron, func() { cron.Spec.Suspend = false })
	h.AwaitEvent("JobAlreadyActive")
	assert.Equal(t, []string{"earlier"}, jobNames())

	// The run that was held back starts once the earlier one is gone.
	h.Delete(earlier)
	h.Eventually(func(t *assert.CollectT) {
		require.NoError(t, h.Get("tick", cron))
		require.Len(t, cron.Status.Active, 1)
		assert.NotEqual(t, "earlier", cron.Status.Active[0].Name)
	})
	assert.Equal(t, "a", h.AwaitStage(cron.Status.Active[0].Name, rayv1.JobInitializing).Labels["queue"])
}
