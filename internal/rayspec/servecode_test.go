package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestServeCodeIsWhatRestartsReplicas(t *testing.T) {
	codeWith := func(settings string) map[string]any {
		return ServeCode(`{"applications": [{"name": "a", "import_path": "m:app"` + settings + `}]}`)
	}
	const autoscaled = `, "deployments": [{"name": "D", "autoscaling_config": {"max_replicas": 2}}]`

	for settings, restarts := range map[string]bool{
		`, "route_prefix": "/a"`: false,
		`, "deployments": [{"name": "D", "num_replicas": 3, "user_config": {"a": 1}}]`: false,
		`, "deployments": [{"name": "D", "ray_actor_options": {"num_cpus": 2}}]`:       true,
		`, "runtime_env": {"working_dir": "gcs://a.zip"}`:                              true,
		`, "args": {"a": 1}`:    true,
		`, "unknown_today": 1`:  true,
		autoscaled:              true,
		`, "deployments": [1]`:  false,
		`, "deployments": null`: false,
	} {
		assert.Equal(t, restarts, !assert.ObjectsAreEqual(codeWith(""), codeWith(settings)), settings)
	}
	assert.Equal(t, codeWith(autoscaled), codeWith(`, "deployments": [{"name": "D", "autoscaling_config": {"max_replicas": 9}}]`))

	for _, config := range []string{"", "{}", `{"applications": 1}`, `{"applications": []}`} {
		assert.Nil(t, ServeCode(config), config)
	}
}
