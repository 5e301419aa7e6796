package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func askToStop(spec *rayv1.RayJobSpec) { spec.Stop = true }

func TestAStoppedJobKeepsItsRecordAndLog(t *testing.T) {
	r := startJobRun(t, rayv1.HTTPMode, func(job *rayv1.RayJob) { job.Spec.BackoffLimit = new(int32(3)) })
	r.editJob(askToStop)

	r.AwaitRayStatus("j", "STOPPED")
	assert.Equal(t, "STOPPED", r.awaitSavedLog("training")["jobStatus"])
	r.AwaitEvent(rayv1.ReasonStopped)
	r.editJob(func(spec *rayv1.RayJobSpec) { spec.Stop = false })
	r.AwaitClusters()

	outcome, job := r.AwaitEnd("j")
	assert.Equal(t, "Failed/STOPPED/Stopped", outcome)
	assert.EqualValues(t, 1, job.Status.Attempt)
	assert.Zero(t, *job.Status.Failed)
}

func TestAJobStoppedBeforeItRanKeepsNoCluster(t *testing.T) {
	r := newJobRun(t, rayv1.HTTPMode, func(job *rayv1.RayJob) { job.Spec.ShutdownAfterJobFinishes = false })
	r.AwaitStage("j", rayv1.JobInitializing)
	r.AwaitPods(head, 1)
	r.editJob(askToStop)

	outcome, _ := r.AwaitEnd("j")
	assert.Equal(t, "Failed//Stopped", outcome)
	r.AwaitClusters()
}

func TestATeamMayStopAJobThatIsOlderThanItsLimits(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	job := fixture.Job(rayv1.HTTPMode, "true", fixture.Images("old/ray:1"), fixture.Replicas(6))
	job.Annotations = map[string]string{rayv1.AnnotationOwner: "bob"}
	team.Create(job)
	team.onboard(strictLimits)

	assert.NoError(t, team.alice.Patch(t.Context(), job, mergePatch(`{"spec":{"stop":true}}`)))
	assert.True(t, job.Spec.Stop)
}
