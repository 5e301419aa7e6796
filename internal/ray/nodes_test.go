package ray_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

func clientOf(head http.Handler) ray.Client {
	return ray.Client{HTTP: fake.InMemory(head), Dashboard: ray.Dashboard{URL: "http://127.0.0.1:8265"}}
}

func TestDeadNodesTellHowTheyDied(t *testing.T) {
	head := &fake.Jobs{}
	for _, how := range []string{fake.Vanished, fake.Idled, fake.Terminated, "Terminated due to preemption: drained", ""} {
		head.LoseNode(how)
	}
	nodes, err := clientOf(head).DeadNodes(t.Context())
	require.NoError(t, err)

	var unexpected []bool
	for _, node := range nodes {
		unexpected = append(unexpected, node.Unexpected)
	}
	assert.Equal(t, []bool{true, false, false, true}, unexpected)
}

func TestRayWithoutAStateAPIHasNoDeadNodes(t *testing.T) {
	nodes, err := clientOf(http.NotFoundHandler()).DeadNodes(t.Context())
	assert.NoError(t, err)
	assert.Empty(t, nodes)
}

func TestVerdictSurvivesFieldsThatDoNotFit(t *testing.T) {
	client := clientOf(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"start_time": 1e40, "driver_exit_code": 99999999999, "status": "FAILED"}`))
	}))
	job, err := client.Job(t.Context(), "j")
	require.NoError(t, err)
	assert.Equal(t, &ray.Job{Status: "FAILED"}, job)
}
