package raycronjob

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestPlan(t *testing.T) {
	tick := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	latest := fmt.Sprintf("c-%d", tick.Unix()/60)
	type spec = rayv1.RayCronJobSpec
	type jobs = map[string]rayv1.JobDeploymentStatus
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
		"Forbid waits":         {spec{ConcurrencyPolicy: rayv1.ForbidConcurrent}, time.Hour, jobs{"a": rayv1.JobRunning}, ""},
		"Forbid goes on":       {spec{ConcurrencyPolicy: rayv1.ForbidConcurrent}, time.Hour, jobs{"a": rayv1.JobFailed}, "+" + latest},
		"Replace spares the tick's own job": {
			spec{ConcurrencyPolicy: rayv1.ReplaceConcurrent}, time.Hour, jobs{"a": rayv1.JobRunning, latest: rayv1.JobRunning}, "-a +" + latest,
		},
		"history": {
			spec{SuccessfulJobsHistoryLimit: new(int32(1))}, 0, jobs{"a": rayv1.JobComplete, "b": rayv1.JobComplete, "c": rayv1.JobFailed}, "-a",
		},
	} {
		cron := &rayv1.RayCronJob{ObjectMeta: metav1.ObjectMeta{Name: "c"}, Spec: test.spec}
		cron.Spec.Schedule, cron.Spec.TimeZone, cron.Status.LastScheduleTime = "@hourly", new("UTC"), new(metav1.NewTime(tick.Add(-test.lastRun)))
		var owned []*rayv1.RayJob
		for name, stage := range test.jobs {
			owned = append(owned, &rayv1.RayJob{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: rayv1.RayJobStatus{JobDeploymentStatus: stage}})
		}
		p := planRuns(cron, nil, owned, tick.Add(time.Minute))
		var actions []string
		for _, job := range p.remove {
			actions = append(actions, "-"+job.Name)
		}
		if p.create != nil {
			actions = append(actions, "+"+p.create.Name)
			assert.Equal(t, tick, p.status.LastScheduleTime.UTC(), name)
		}
		assert.Equal(t, test.want, strings.Join(actions, " "), name)
		assert.True(t, test.spec.Suspend || p.wake.Equal(tick.Add(time.Hour)), name)
	}
}
