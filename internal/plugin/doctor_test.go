package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestWideListOfJobsShowsTheException(t *testing.T) {
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.Status.Exception = "ValueError: bad shape"
	job.Status.Message = "Job entrypoint command failed with exit code 1, last available logs (truncated):\n  ^^^^"

	out, err := online(t, kubernetes(t, job), "get job -o wide")

	require.NoError(t, err)
	assert.Regexp(t, `ValueError: bad shape +Job entrypoint command failed with exit code 1\n$`, out)
}
