package raycronjob

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
)

// carryOut makes a plan's changes to the jobs. Each new job succeeds at once.
func carryOut(s *snapshot, p *plan) {
	s.jobs = slices.DeleteFunc(s.jobs, func(job *rayv1.RayJob) bool { return slices.Contains(p.remove, job) })
	if p.create != nil {
		p.create.Status = rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobComplete, EndTime: new(metav1.NewTime(s.now))}
		s.jobs = append(s.jobs, p.create)
	}
}

func TestAMinuteHasOneRun(t *testing.T) {
	for expression, want := range map[string][]string{
		"@every 5s":  {"12:00:05", "12:01:00", "12:02:00", "12:03:00"},
		"@every 45s": {"12:00:45", "12:01:30", "12:02:15", "12:03:00"},
		"@every 90s": {"12:01:30", "12:03:00"},
		"* * * * *":  {"12:01:00", "12:02:00", "12:03:00"},
	} {
		s := hourly(spec{SuccessfulJobsHistoryLimit: new(int32(0))}, 0, nil)
		s.cron.Spec.Schedule = expression
		s.cron.CreationTimestamp = metav1.NewTime(tick)
		s.cron.Status.LastScheduleTime = nil

		var runs []string
		for s.now = tick; s.now.Before(tick.Add(200 * time.Second)); s.now = s.now.Add(time.Second) {
			p := planRuns(s)
			require.True(t, p.alarm.Next.After(s.now), expression)
			if p.create != nil {
				runs = append(runs, s.now.Format(time.TimeOnly))
			}
			carryOut(s, p)
			s.cron.Status = *p.status
		}
		assert.Equal(t, want, runs, expression)
		assert.Empty(t, s.jobs, expression)
	}
}

func TestTheAlarmSkipsTheRestOfTheMinute(t *testing.T) {
	s := hourly(spec{}, time.Hour, nil)
	s.cron.Spec.Schedule = "@every 5s"
	p := planRuns(s)
	assert.Equal(t, s.now.Add(time.Minute), p.alarm.Next.UTC())

	s.cron.Status = *p.status
	assert.Equal(t, s.now.Add(time.Minute), planRuns(s).alarm.Next.UTC())
}

func TestARunThatWasNotStoredIsNotRepeatedAfterASuspension(t *testing.T) {
	s := hourly(spec{SuccessfulJobsHistoryLimit: new(int32(0))}, time.Hour, nil)
	carryOut(s, planRuns(s)) // the operator stops before it writes the status
	require.Len(t, s.jobs, 1)

	s.cron.Spec.Suspend = true
	for range 2 {
		p := planRuns(s)
		carryOut(s, p)
		s.cron.Status = *p.status
	}
	require.Empty(t, s.jobs)

	s.cron.Spec.Suspend = false
	assert.Nil(t, planRuns(s).create)
}

func TestASuccessIsStoredBeforeItsJobGoes(t *testing.T) {
	s := hourly(spec{SuccessfulJobsHistoryLimit: new(int32(0))}, 0, jobs{"a": rayv1.JobComplete})
	s.jobs[0].Status.EndTime = new(metav1.NewTime(tick))
	p := planRuns(s)
	assert.Empty(t, p.remove)

	s.cron.Status = *p.status
	assert.Len(t, planRuns(s).remove, 1)
}

func TestActiveJobsAreListedWhileADeletionIsRefused(t *testing.T) {
	s := hourly(spec{FailedJobsHistoryLimit: new(int32(0))}, 0, jobs{"a": rayv1.JobFailed, "b": rayv1.JobRunning})
	p := planRefused(s, planRuns(s), *cause.New("FailedToDeleteRayJob", "forbidden"))
	require.Len(t, p.status.Active, 1)
	assert.Equal(t, "b", p.status.Active[0].Name)
}
