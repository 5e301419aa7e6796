package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/owner"
)

func TestAManualRunCountsAndItsResultOutlivesItsTTL(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	h := team.withOperator()
	alice := team.pluginOf("alice")
	h.Create(parse(t, `{apiVersion: ray.io/v1, kind: RayCronJob, metadata: {name: tick}, spec: {
		schedule: "@yearly", suspend: true, concurrencyPolicy: Forbid, jobTemplate: {
			entrypoint: "true", submissionMode: HTTPMode, clusterSelector: {ray.io/cluster: absent},
			deletionStrategy: {deletionRules: [{policy: DeleteSelf, condition: {jobDeploymentStatus: Failed}}]}}}}`))

	alice.run(0, "cronjob run tick --no-wait")
	refusal := alice.run(1, "cronjob run tick --no-wait")
	assert.Contains(t, refusal, "concurrencyPolicy is Forbid")
	h.awaitCronStatus(func(status *rayv1.RayCronJobStatus) bool { return len(status.Active) == 1 })

	name := strings.TrimSpace(strings.TrimPrefix(alice.run(0, "get jobs -o name"), "rayjob.ray.io/"))
	job := &rayv1.RayJob{}
	require.NoError(t, h.Get(name, job))
	assert.Equal(t, "alice", owner.Of(job))

	h.Update(name, job, func() { job.Spec.Stop = true })
	h.Eventually(func(t *assert.CollectT) { assert.ErrorContains(t, h.Get(name, job), "not found") })
	h.awaitCronStatus(func(status *rayv1.RayCronJobStatus) bool {
		noTick := status.LastScheduleTime == nil && status.NextScheduleTime == nil
		return noTick && len(status.Active) == 0 && status.LastResult != nil && status.LastResult.JobName == name
	})

	alice.run(0, "resume cronjob/tick")
	h.awaitCronStatus(func(status *rayv1.RayCronJobStatus) bool { return status.NextScheduleTime != nil })
	assert.Regexp(t, `in \S+ +Stopped \S+ ago`, alice.run(0, "get cronjob"))
}
