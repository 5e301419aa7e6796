package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestRuntimeEnvKeepsIntegers(t *testing.T) {
	env, err := RuntimeEnv(&rayv1.RayJobSpec{RuntimeEnvYAML: "seed: 9007199254740993"})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"seed": int64(9007199254740993)}, env)

	_, err = RuntimeEnv(&rayv1.RayJobSpec{RuntimeEnvYAML: "[a list]"})
	assert.Error(t, err)
}

func TestOnlyACommandMakesASubmitterTheUsersOwn(t *testing.T) {
	for template, want := range map[string]bool{
		`null`:                                  false,
		`{}`:                                    false,
		`{spec: {containers: [{image: mine}]}}`: false,
		`{spec: {containers: [{command: [mine]}]}}`: true,
	} {
		assert.Equal(t, want, HasOwnSubmitter(parse[rayv1.RayJobSpec](t, "submitterPodTemplate: "+template)), template)
	}
}

func TestStrength(t *testing.T) {
	assert.IsIncreasing(t, []int{
		Strength("DeleteNone"), Strength("DeleteWorkers"), Strength("DeleteCluster"), Strength("DeleteSelf"),
	})
}
