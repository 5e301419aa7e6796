package raycronjob

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
)

type (
	spec = rayv1.RayCronJobSpec
	jobs = map[string]rayv1.JobDeploymentStatus
)

var tick = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// hourly is an hourly RayCronJob, a minute after a tick. Its last run was some time before that tick.
func hourly(spec spec, lastRun time.Duration, jobs jobs) *snapshot {
	cron := &rayv1.RayCronJob{ObjectMeta: metav1.ObjectMeta{Name: "c"}, Spec: spec}
	cron.Spec.Schedule = "@hourly"
	cron.Spec.TimeZone = new("UTC")
	cron.Status.LastScheduleTime = new(metav1.NewTime(tick.Add(-lastRun)))

	s := &snapshot{now: tick.Add(time.Minute), cron: cron}
	for name, stage := range jobs {
		s.jobs = append(s.jobs, &rayv1.RayJob{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Status:     rayv1.RayJobStatus{JobDeploymentStatus: stage},
		})
	}
	return s
}

func TestPlan(t *testing.T) {
	latest := fmt.Sprintf("c-%d", tick.Unix()/60)
	forbid := spec{ConcurrencyPolicy: rayv1.ForbidConcurrent}
	replace := spec{ConcurrencyPolicy: rayv1.ReplaceConcurrent}
	keepOne := spec{SuccessfulJobsHistoryLimit: new(int32(1))}

	for name, test := range map[string]struct {
		spec    spec
		lastRun time.Duration
		jobs    jobs
		want    string
	}{
		"not due":              {spec{}, 0, nil, ""},
		"only the latest tick": {spec{}, 100 * time.Hour, jobs{"a": rayv1.JobRunning}, "+" + latest},
		"suspended":            {spec{Suspend: true}, time.Hour, nil, ""},
		"too late":             {spec{StartingDeadlineSeconds: new(int64(59))}, time.Hour, nil, ""},
		"Forbid waits":         {forbid, time.Hour, jobs{"a": rayv1.JobRunning}, ""},
		"Forbid goes on":       {forbid, time.Hour, jobs{"a": rayv1.JobFailed}, "+" + latest},
		"Replace spares the tick's own job": {
			replace, time.Hour, jobs{"a": rayv1.JobRunning, latest: rayv1.JobRunning}, "-a +" + latest,
		},
		"history": {
			keepOne, 0, jobs{"a": rayv1.JobComplete, "b": rayv1.JobComplete, "c": rayv1.JobFailed}, "-a",
		},
	} {
		s := hourly(test.spec, test.lastRun, test.jobs)
		s.cron.Status.LastResult = planRuns(s).status.LastResult // no job goes before its result is stored
		p := planRuns(s)

		var actions []string
		for _, job := range p.remove {
			actions = append(actions, "-"+job.Name)
		}
		if p.create != nil {
			actions = append(actions, "+"+p.create.Name)
			assert.Equal(t, tick, p.status.LastScheduleTime.UTC(), name)
		}
		assert.Equal(t, test.want, strings.Join(actions, " "), name)
		assert.True(t, test.spec.Suspend || p.alarm.Next.Equal(tick.Add(time.Hour)), name)
	}
}

func TestARefusalLeavesTheTickDue(t *testing.T) {
	s := hourly(spec{}, time.Hour, nil)
	p := planRefused(s, planRuns(s), *cause.New("FailedToCreateRayJob", "exceeded quota"))

	assert.Equal(t, tick.Add(-time.Hour), p.status.LastScheduleTime.UTC())
	assert.Empty(t, p.status.Active)
	assert.Equal(t, metav1.ConditionFalse, p.status.Conditions[0].Status)
	assert.Equal(t, "FailedToCreateRayJob", p.status.Conditions[0].Reason)
}
