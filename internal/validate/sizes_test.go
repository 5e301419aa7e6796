package validate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestJobThatIsTooLarge(t *testing.T) {
	long := strings.Repeat("x", 100<<10)
	for words, edit := range map[string]func(*rayv1.RayJobSpec){
		"spec.jobId: is longer than": func(spec *rayv1.RayJobSpec) { spec.JobID = long },
		"spec.runtimeEnvYAML: takes more than 2 MiB": func(spec *rayv1.RayJobSpec) {
			spec.RuntimeEnvYAML = "a: &a " + long + "\nb: [" + strings.Repeat("*a, ", 900) + "]"
		},
	} {
		job := fixture.Job(rayv1.HTTPMode, "true")
		edit(&job.Spec)
		assert.Contains(t, Job(job, config.Default()).String(), words)
	}
}
