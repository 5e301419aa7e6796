package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestWhatMultiKueueLeavesOutOfAJob(t *testing.T) {
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.Spec.EnvSecret = codestore.NewEnvName()
	job.Spec.Output = &rayv1.JobOutput{}
	job.Spec.FailurePolicy = &rayv1.FailurePolicy{DisruptionLimit: new(int32(1))}
	assert.Empty(t, Object(job, config.Default()).Warnings)

	job.Spec.ManagedBy = new(rayv1.ManagedByMultiKueue)
	assert.Equal(t, []string{"spec.envSecret", "spec.failurePolicy", "spec.output"},
		fieldsOf(Object(job, config.Default()).Warnings))
}

func TestMultiKueueLeavesOutAServicesStoredCode(t *testing.T) {
	service := fixture.Service()
	uri := codestore.ZipRef(codestore.Digest(nil)).URI()
	service.Spec.ServeConfigV2 = "applications: [{name: a, import_path: a:app, runtime_env: {working_dir: '" + uri + "'}}]"
	assert.Empty(t, Object(service, config.Default()).Warnings)

	service.Spec.ManagedBy = new(rayv1.ManagedByMultiKueue)
	assert.Equal(t, []string{"spec.serveConfigV2"}, fieldsOf(Object(service, config.Default()).Warnings))
}
