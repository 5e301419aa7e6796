package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestStoredCodeAndEnvSecretNeedAModeThatCanHandThemOver(t *testing.T) {
	for _, mode := range []rayv1.JobSubmissionMode{"", rayv1.HTTPMode, rayv1.SidecarMode, rayv1.InteractiveMode} {
		job := fixture.Job(mode, "true")
		job.Spec.RuntimeEnvYAML = "py_modules: [" + codestore.ZipRef(codestore.Digest(nil)).URI() + "]"
		job.Spec.EnvSecret = codestore.NewEnvName()

		faults := Job(job, config.Default())
		assert.Equal(t, mode == rayv1.SidecarMode, faults.Under(specPath.Child("submissionMode")), mode)
		assert.Equal(t, mode != rayv1.HTTPMode, faults.Under(specPath.Child("envSecret")), mode)
	}
}

func TestEnvSecretMustBeAName(t *testing.T) {
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.Spec.EnvSecret = "TOKEN=hunter2"

	faults := Job(job, config.Default()).String()
	assert.Contains(t, faults, "spec.envSecret: is not the name of a Secret")
	assert.NotContains(t, faults, "hunter2")
}

func TestStopIsForJobsAndNotForTemplates(t *testing.T) {
	job := fixture.Job("", "true")
	job.Spec.Stop = true
	assert.Empty(t, Object(job, config.Default()))

	cron := &rayv1.RayCronJob{ObjectMeta: job.ObjectMeta}
	cron.Spec = rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: job.Spec}
	assert.Contains(t, CronJob(cron, config.Default()).String(), "spec.jobTemplate.stop: would stop every run")

	job.Spec.ManagedBy = new(rayv1.ManagedByMultiKueue)
	assert.Contains(t, Object(job, config.Default()).Warnings.String(), "spec.stop: does not reach the copy")
}
