package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAutoscalerVersion(t *testing.T) {
	for spec, want := range map[string]string{
		"rayVersion: nightly": "v1",
		"rayVersion: 2.46.0":  "v1",
		"rayVersion: 2.47.0":  "v1",
		"rayVersion: 2.48.0":  "v2",
		"rayVersion: 2.100.0": "v2",

		"rayVersion: 2.48.0\n" + headEnv(EnvAutoscalerV2, "0"):               "v1",
		"rayVersion: 2.46.0\n" + headEnv(EnvAutoscalerV2, "True"):            "v2",
		"autoscalerOptions: {version: v1}\n" + headEnv(EnvAutoscalerV2, "1"): "v1",
	} {
		assert.EqualValues(t, want, AutoscalerVersion(parseSpec(t, spec)), spec)
	}
}
