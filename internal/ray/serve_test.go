package ray

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/packed"
)

// The seed is an integer that a float64 would round.
const (
	appConfig   = `{"args":{"seed":9007199254740993},"import_path":"a:b"}`
	serveAnswer = `{"target_capacity": 50, "proxy_location": "HeadOnly", "http_options": null, "applications": {
		"": {"status": "RUNNING", "deployed_app_config": ` + appConfig + `, "deployments": {"d": {
			"status": "UPSCALING", "target_num_replicas": 2, "replicas": [{"state": "RUNNING"}, {"state": "STARTING"}]}}},
		"old": {"status": "DELETING", "message": "going"}}}`
)

func serveState(t *testing.T, answer string) *ServeState {
	state, err := always(200, answer).ServeState(t.Context(), ServeQuery{WithConfig: true})
	require.NoError(t, err)
	return state
}

func TestStatusesCountRunningReplicas(t *testing.T) {
	assert.Equal(t, map[string]Application{
		"default": {Status: "RUNNING", Deployments: map[string]Deployment{"d": {Status: "UPSCALING", Wanted: 2, Running: 1}}},
		"old":     {Status: "DELETING", Message: "going", Deployments: map[string]Deployment{}},
	}, serveState(t, serveAnswer).Applications)
}

func TestConfigWouldDeployWhatServeRuns(t *testing.T) {
	want := `{"applications":[` + appConfig + `],"proxy_location":"HeadOnly","target_capacity":50}`
	assert.Equal(t, want, packed.Unpack(serveState(t, serveAnswer).PackedConfig))
	assert.Empty(t, serveState(t, `{"proxy_location": "HeadOnly"}`).PackedConfig)
}

func TestShows(t *testing.T) {
	state := serveState(t, serveAnswer)
	assert.True(t, state.Shows(`{"target_capacity": 50, "applications": [`+appConfig+`]}`))

	assert.False(t, state.Shows(`{"applications": [`+appConfig+`]}`))
	assert.False(t, state.Shows(`{"target_capacity": 50, "applications": [{"import_path": "a:b"}]}`))
	assert.False(t, state.Shows(`{"target_capacity": 50, "applications": []}`))
	assert.False(t, state.Shows(`not JSON`))
	assert.False(t, serveState(t, `{}`).Shows(`{"applications": []}`))
}

func TestApplicationsFromPythonAreLeftOutThoughRayIgnoresTheFilter(t *testing.T) {
	state := serveState(t, `{"applications": {"a": {"source": "declarative"}, "b": {"source": "imperative"}}}`)
	assert.Contains(t, state.Applications, "a")
	assert.NotContains(t, state.Applications, "b")
}

func TestOnlyAValidationErrorIsAVerdictOnTheConfig(t *testing.T) {
	for body, want := range map[string]bool{
		"ValidationError(model='ServeDeploySchema', errors=[])": true,
		"2 validation errors for ServeDeploySchema":             true,
		"ray::ServeController.apply_config()\nKVStoreError":     false,
	} {
		assert.Equal(t, want, InvalidConfig(always(400, body).Deploy(t.Context(), "{}")), body)
	}
}
