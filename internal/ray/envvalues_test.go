package ray

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAJobsOwnNameIsNoSecret(t *testing.T) {
	const runtimeEnv = `{"env_vars": {"HELIOSTAT_JOB_NAME": "training", "KEY": "hunter2"}}`
	assert.Equal(t, "training [hidden]", valuesIn(runtimeEnv).hideIn("training hunter2"))

	secrets := map[string]string{}
	note := func(name, value string) { secrets[name] = value }
	require.NoError(t, always(200, `{"runtime_env": `+runtimeEnv+`}`).EachJob(t.Context(), "j", note, func(JobRecord) {}))
	assert.Equal(t, map[string]string{"KEY": "hunter2"}, secrets)
}
