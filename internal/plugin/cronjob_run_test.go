package plugin

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

func suspendedCron(name string, policy rayv1.ConcurrencyPolicy) *rayv1.RayCronJob {
	return &rayv1.RayCronJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: "uid"},
		Spec: rayv1.RayCronJobSpec{
			Schedule:          "@daily",
			Suspend:           true,
			ConcurrencyPolicy: policy,
			JobTemplate:       fixture.Job("", "true").Spec,
		},
	}
}

func TestCronRunMakesARunOfTheCronJob(t *testing.T) {
	cron := suspendedCron(strings.Repeat("n", 36), "")
	api := kubernetes(t, cron)
	for _, name := range []string{cron.Name, "cronjob/" + cron.Name} {
		_, err := online(t, api, "cronjob run --no-wait "+name)
		require.NoError(t, err)
	}

	var jobs rayv1.RayJobList
	require.NoError(t, api.List(t.Context(), &jobs))
	require.Len(t, jobs.Items, 2)
	job := &jobs.Items[0]
	assert.True(t, metav1.IsControlledBy(job, cron))
	assert.Nil(t, job.OwnerReferences[0].BlockOwnerDeletion)
	assert.Equal(t, cron.Name, job.Labels[rayv1.LabelCronJob])
	assert.NotContains(t, job.Annotations, rayv1.AnnotationScheduledTime)
	assert.False(t, job.Spec.Suspend)
}

func TestCronRunWaitsItsTurn(t *testing.T) {
	for _, policy := range []rayv1.ConcurrencyPolicy{rayv1.ForbidConcurrent, rayv1.ReplaceConcurrent} {
		cron := suspendedCron("n", policy)
		ended := desired.CronRun(cron, "ended")
		ended.Status.JobDeploymentStatus = rayv1.JobFailed
		api := kubernetes(t, cron, ended)

		_, err := online(t, api, "cronjob run n --no-wait")
		require.NoError(t, err)
		_, err = online(t, api, "cronjob run n --no-wait")
		assert.ErrorContains(t, err, "is still active, and concurrencyPolicy is "+string(policy))
	}
}

func TestCronRunSaysWhyNot(t *testing.T) {
	starting := suspendedCron("starting", rayv1.ForbidConcurrent)
	starting.Status.StartingJob = "starting-1"
	invalid := suspendedCron("invalid", "")
	invalid.Spec.JobTemplate.RayClusterSpec = nil
	api := kubernetes(t, starting, invalid)

	for name, want := range map[string]string{
		"starting": "the operator is starting rayjob/starting-1",
		"invalid":  "correct spec.jobTemplate of raycronjob/invalid",
		"absent":   "not found",
		"job/j":    "is not a cron job",
	} {
		_, err := online(t, api, "cronjob run --no-wait "+name)
		assert.ErrorContains(t, err, want)
	}
	var jobs rayv1.RayJobList
	require.NoError(t, api.List(t.Context(), &jobs))
	assert.Empty(t, jobs.Items)
}

func TestGetCronJobShowsTheNextRunAndTheLastResult(t *testing.T) {
	cron := suspendedCron("n", "")
	cron.Status.NextScheduleTime = new(metav1.NewTime(time.Now().Add(20*time.Hour + 30*time.Minute)))
	cron.Status.LastResult = &rayv1.RunResult{
		JobName: "n-1",
		Outcome: rayv1.RunFailed,
		Reason:  "AppFailed",
		EndTime: metav1.NewTime(time.Now().Add(-10 * time.Hour)),
	}

	out, err := online(t, kubernetes(t, cron), "get cronjob -o wide")
	require.NoError(t, err)
	assert.Regexp(t, `in 20h +Failed \(AppFailed\) 10h ago .* n-1\n`, out)
}
