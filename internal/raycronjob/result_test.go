package raycronjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/validate"
)

func TestTheNextRunIsShownWithNoWriteOfItsOwn(t *testing.T) {
	for name, s := range map[string]*snapshot{
		"not due":  hourly(spec{}, 0, nil),
		"due":      hourly(spec{}, time.Hour, nil),
		"too late": hourly(spec{StartingDeadlineSeconds: new(int64(1))}, time.Hour, nil),
		"waiting":  hourly(spec{ConcurrencyPolicy: rayv1.ForbidConcurrent}, time.Hour, jobs{"a": rayv1.JobRunning}),
	} {
		p := planRuns(s)
		assert.Equal(t, tick.Add(time.Hour), p.status.NextScheduleTime.UTC(), name)
		refused := planRefused(s, p, *cause.New("FailedToCreateRayJob", "exceeded quota"))
		assert.Equal(t, p.status.NextScheduleTime, refused.status.NextScheduleTime, name)

		if p.create != nil {
			s.jobs = append(s.jobs, p.create)
		}
		s.cron.Status = *p.status
		s.now = s.now.Add(time.Minute)
		assert.Equal(t, p.status, planRuns(s).status, name)
	}
}

func TestASuspendedOrInvalidCronJobHasNoNextRun(t *testing.T) {
	suspended := hourly(spec{Suspend: true}, 0, nil)
	invalid := hourly(spec{}, 0, nil)
	invalid.faults = validate.Findings{{Field: "spec.schedule"}}
	for _, s := range []*snapshot{suspended, invalid} {
		s.cron.Status.NextScheduleTime = new(metav1.NewTime(tick))
		assert.Nil(t, planRuns(s).status.NextScheduleTime)
	}
}

func TestOutcomes(t *testing.T) {
	for _, test := range []struct {
		status rayv1.RayJobStatus
		want   rayv1.RunOutcome
	}{
		{status: rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobRunning}},
		{status: rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobComplete}, want: "Succeeded"},
		{status: rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobComplete, JobStatus: "STOPPED"}, want: "Stopped"},
		{status: rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobFailed, Reason: "Stopped"}, want: "Stopped"},
		{status: rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobValidationFailed}, want: "Failed"},
	} {
		assert.Equal(t, test.want, outcomeOf(&rayv1.RayJob{Status: test.status}))
	}
}

func endedRun(cron *rayv1.RayCronJob, name string, stage rayv1.JobDeploymentStatus, end time.Time) *rayv1.RayJob {
	job := desired.CronRun(cron, name)
	job.Status = rayv1.RayJobStatus{JobDeploymentStatus: stage, EndTime: new(metav1.NewTime(end))}
	return job
}

func TestTheLastResultOutlivesTheHistoryLimit(t *testing.T) {
	s := hourly(spec{FailedJobsHistoryLimit: new(int32(0))}, 0, nil)
	s.jobs = []*rayv1.RayJob{
		endedRun(s.cron, "a", rayv1.JobFailed, tick.Add(time.Second)),
		endedRun(s.cron, "b", rayv1.JobComplete, tick),
	}
	s.jobs[0].Status.Reason = "AppFailed"
	want := &rayv1.RunResult{JobName: "a", Outcome: "Failed", Reason: "AppFailed", EndTime: *s.jobs[0].Status.EndTime}
	s.cron.Status.LastSuccessfulTime = s.jobs[1].Status.EndTime
	assert.Empty(t, planRuns(s).remove, "the result is stored first")

	for range 3 {
		p := planRuns(s)
		carryOut(s, p)
		s.cron.Status = *p.status
		assert.Equal(t, want, p.status.LastResult)
	}
	assert.Len(t, s.jobs, 1)
}

func TestAJobThatEndsAndGoesBetweenTwoPassesCounts(t *testing.T) {
	s := hourly(spec{}, 0, nil)
	s.cron.UID = "now"
	namesake := s.cron.DeepCopy()
	namesake.UID = "before"

	var deleted deletedJobs
	deleted.note(endedRun(s.cron, "a", rayv1.JobComplete, tick))
	deleted.note(desired.CronRun(s.cron, "unfinished"))
	deleted.note(endedRun(namesake, "b", rayv1.JobFailed, tick.Add(time.Second)))
	s.deleted = deleted.of(s.cron)

	status := planRuns(s).status
	require.NotNil(t, status.LastResult)
	assert.Equal(t, "a", status.LastResult.JobName)
	assert.Equal(t, tick, status.LastSuccessfulTime.UTC())

	deleted.forget(client.ObjectKeyFromObject(s.cron))
	assert.Empty(t, deleted.byCron)
}

func TestAManualRunLeavesTheTickDue(t *testing.T) {
	s := hourly(spec{ConcurrencyPolicy: rayv1.ForbidConcurrent}, time.Hour, jobs{"c-run-bcdfg": rayv1.JobRunning})
	waiting := planRuns(s)
	assert.Nil(t, waiting.create)
	assert.Equal(t, s.cron.Status.LastScheduleTime, waiting.status.LastScheduleTime)

	s.cron.Status = *waiting.status
	s.jobs[0].Status.JobDeploymentStatus = rayv1.JobComplete
	assert.Equal(t, jobName(s.cron, tick), planRuns(s).create.Name)
}

func TestAHistoryLimitWaitsForAFollowerButNotForEver(t *testing.T) {
	s := hourly(spec{Suspend: true, SuccessfulJobsHistoryLimit: new(int32(0))}, 0, nil)
	job := endedRun(s.cron, "a", rayv1.JobComplete, s.now)
	s.jobs = []*rayv1.RayJob{job}
	s.cron.Status = *planRuns(s).status
	assert.Len(t, planRuns(s).remove, 1)

	job.Annotations = map[string]string{rayv1.AnnotationLogWanted: "1"}
	waiting := planRuns(s)
	assert.Empty(t, waiting.remove)
	require.Equal(t, s.now.Add(followerPatience), waiting.alarm.Next)

	s.now = waiting.alarm.Next
	assert.Len(t, planRuns(s).remove, 1)
}
