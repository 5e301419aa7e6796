//go:build browser

package browser

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

// putCronJob creates a cron job whose schedule works, and whose last run ended so.
func (c *console) putCronJob(name string, outcome rayv1.RunOutcome) *rayv1.RayCronJob {
	now := metav1.Now()
	cron := &rayv1.RayCronJob{
		ObjectMeta: c.Meta(name),
		Spec: rayv1.RayCronJobSpec{
			Schedule:    "0 3 * * *",
			TimeZone:    new("Asia/Tokyo"),
			JobTemplate: fixture.Job(rayv1.HTTPMode, "python report.py").Spec,
		},
		Status: rayv1.RayCronJobStatus{
			ObservedGeneration: 1,
			LastScheduleTime:   &now,
			NextScheduleTime:   &metav1.Time{Time: time.Date(2099, 1, 1, 18, 0, 0, 0, time.UTC)},
			LastResult:         &rayv1.RunResult{JobName: name + "-2", Outcome: outcome, EndTime: now},
			Conditions: []metav1.Condition{
				{Type: rayv1.ConditionReady, Status: metav1.ConditionTrue, Reason: "Scheduled", LastTransitionTime: now},
			},
		},
	}
	c.put(cron)
	require.NoError(c.T, c.Get(name, cron))
	return cron
}

func (c *console) putFailedRun(cron *rayv1.RayCronJob, name string) *rayv1.RayJob {
	job := desired.CronRun(cron, name)
	job.Status = rayv1.RayJobStatus{
		ObservedGeneration:  1,
		JobDeploymentStatus: rayv1.JobFailed,
		Reason:              rayv1.ReasonAppFailed,
		Exception:           "KeyError: 'region'",
		EndTime:             new(metav1.Now()),
	}
	c.put(job)
	return job
}

func TestACronJobWhoseLastRunFailedNeedsAttention(t *testing.T) {
	c := newConsole(t)
	failing := c.putCronJob("failing", rayv1.RunFailed)
	c.putCronJob("working", rayv1.RunSucceeded)
	c.putCronJob("stopped", rayv1.RunStopped)

	tab := c.open("#/raycronjobs")
	tab.Lists(listedNames, "failing", "working", "stopped")
	tab.Screenshot("cron-jobs")
	tab.Choose("state", "Healthy")
	tab.Lists(listedNames, "working", "stopped")
	tab.Choose("state", "Needs attention")
	tab.Lists(listedNames, "failing")
	tab.Shows("LastRunFailed", "tbody")

	c.setStatus(failing, func() { failing.Status.LastResult.Outcome = rayv1.RunSucceeded })
	tab.Lists(listedNames)
}

func TestACronJobsPageHasItsRunsZoneAndNextRun(t *testing.T) {
	c := newConsole(t)
	cron := c.putCronJob("nightly", rayv1.RunFailed)
	c.putFailedRun(cron, "nightly-1")
	c.putFailedRun(c.putCronJob("other", rayv1.RunFailed), "other-1")

	tab := c.open(c.page("raycronjobs", "nightly"))
	tab.Shows("Asia/Tokyo", "dl")
	assert.Regexp(t, `Next run\s+in \d+d, on 2 Jan 2099, 03:00`, tab.Text("dl"))
	assert.Regexp(t, `Last success\s+Never`, tab.Text("dl"))
	tab.Lists(listedNames, "nightly-1")

	c.putFailedRun(cron, "nightly-2")
	tab.Lists(listedNames, "nightly-1", "nightly-2")
	tab.Shows("KeyError: 'region'", "tbody")
	tab.Screenshot("cron-job")
	tab.Press("nightly-1", "tbody")
	tab.Shows("nightly-1", "h1")
}
