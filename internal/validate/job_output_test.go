package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestOutputIsKeptForAnHourAtMost(t *testing.T) {
	const fault = "spec.output.keepSeconds: is out of range: use 0 to 3600"
	for seconds, want := range map[int32]string{-1: fault, 0: "", 3600: "", 3601: fault} {
		job := fixture.Job(rayv1.HTTPMode, "true")
		job.Spec.Output = &rayv1.JobOutput{KeepSeconds: &seconds}
		assert.Equal(t, want, Job(job, config.Default()).String(), seconds)
	}
}
