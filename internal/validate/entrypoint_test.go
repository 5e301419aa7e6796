package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestEscapedEntrypointWarnsOnlyWhereKubeRayHasTwoShells(t *testing.T) {
	for mode, warns := range map[rayv1.JobSubmissionMode]bool{
		"":                    true,
		rayv1.SidecarMode:     true,
		rayv1.HTTPMode:        false,
		rayv1.InteractiveMode: false,
	} {
		result := Object(fixture.Job(mode, `echo hunter2 \; echo two`), config.Default())

		assert.Empty(t, result.Faults, mode)
		assert.Equal(t, warns, result.Warnings.Under(specPath.Child("entrypoint")), mode)
		assert.NotContains(t, result.Warnings.String(), "hunter2")
	}
}
