package apiserver

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/teamdefaults"
)

func TestTheFormRefusesWhatCouldNeverRun(t *testing.T) {
	for body, want := range map[string]string{
		`"name": "Train"`:                           "name is not valid",
		`"entrypoint": "\n"`:                        "entrypoint is empty",
		`"image": ""`:                               "image is not an image's name",
		`"workers": -1`:                             "workers is negative",
		`"head": {"memory": "512m"}`:                "head.memory is less than 1Mi",
		`"head": {"cpu": "2G"}`:                     "head.cpu is not a number of CPUs",
		`"worker": {"cpu": "."}`:                    "worker.cpu is not a number of CPUs",
		`"worker": {"gpu": 0.5}`:                    "worker.gpu is not a whole number",
		`"runtimeEnvYAML": "pip:hunter2"`:           "runtimeEnvYAML is not a YAML mapping",
		`"runtimeEnvYAML": "a: *hunter2"`:           "runtimeEnvYAML is not a YAML mapping",
		`"runtimeEnvYAML": "a: b\nc: hunter2: d"`:   "runtimeEnvYAML is not valid YAML near line 2",
		`"runtimeEnvYAML": "pip:\n\t- hunter2"`:     "runtimeEnvYAML is not valid YAML: line 2 is indented with a tab",
		`"runtimeEnvYAML": "working_dir: ."`:        "runtimeEnvYAML has a local path in working_dir",
		`"runtimeEnvYAML": "env_vars: [A=hunter2]"`: "runtimeEnvYAML has env_vars that are not a mapping",
		`"runtimeEnvYAML": "env_vars: {SEED: 7}"`:   "runtimeEnvYAML has a value for env_vars.SEED that is not a string",
	} {
		t.Run(body, func(t *testing.T) {
			form := `{"name": "j", "entrypoint": "true", ` + body + "}"

			_, err := jobFromBody(nil, nil, []byte(form), &teamdefaults.Defaults{})

			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}
