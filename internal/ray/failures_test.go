package ray

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/test/fake"
)

func clientInMemory(head http.Handler) Client {
	return Client{HTTP: fake.InMemory(head), Dashboard: Dashboard{URL: "http://127.0.0.1"}}
}

func TestJobsMessageHidesWhatPipQuotesOfItsVariables(t *testing.T) {
	recorded := fake.Replay(0)
	record := recorded.Find("jobs", "submission_id", "env")
	record["message"] = strings.ReplaceAll(record["message"].(string), "no-such-package-x", "a-hunter2secret")
	record["runtime_env"].(fake.Record)["env_vars"].(fake.Record)[strings.Repeat("Z", 1000)] = 1

	job, err := clientInMemory(recorded).Job(t.Context(), "env")

	require.NoError(t, err, "an odd variable does not spoil the record")
	assert.Contains(t, job.Message, "No matching distribution found for a-[hidden]")
	assert.NotContains(t, job.Message, "hunter2secret")
}

func TestFailuresRefusesAnswersThatAreNotRays(t *testing.T) {
	endless := `{"result": true, "data": {"result": {"result": [` + strings.Repeat("{},", 10_000) + `{}]}}}`
	for body, want := range map[string]string{
		endless:             "than were asked for",
		`{"result": false}`: "cannot list",
		"<html>":            "not JSON",
	} {
		head := http.NewServeMux()
		head.Handle("/", fake.Replay(0))
		head.HandleFunc("/api/v0/tasks", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })

		_, err := clientInMemory(head).Failures(t.Context(), "", time.Time{})

		assert.ErrorContains(t, err, want)
	}
}
