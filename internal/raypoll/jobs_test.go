package raypoll

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/ray"
)

func TestAsk(t *testing.T) {
	var posts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/api/version":
			fmt.Fprint(w, `{"session_name": "now"}`)
		case r.Method == http.MethodPost && posts.Add(1) > 0 && string(body) == "bad":
			http.Error(w, "Traceback\nValueError: no entrypoint", http.StatusBadRequest)
		case r.Method == http.MethodPost:
			http.Error(w, "ValueError: Job exists. Please use a different submission_id.", http.StatusInternalServerError)
		case r.URL.Path == "/api/jobs/done":
			fmt.Fprint(w, `{"status": "FAILED", "driver_exit_code": 3, "driver_node_id": "n"}`)
		case r.URL.Path == "/api/v0/logs/file":
			fmt.Fprint(w, strings.Repeat("x", 10*ray.MaxLogTail), "the end")
		case r.URL.Path == "/api/jobs/proxied":
			http.Error(w, `pods "head" not found`, http.StatusNotFound)
		default:
			http.Error(w, "Job x does not exist", http.StatusNotFound)
		}
	}))
	defer server.Close()
	report := func(order JobOrder, last JobReport) JobReport {
		return ask(t.Context(), ray.Client{HTTP: server.Client(), Dashboard: ray.Dashboard{URL: server.URL}}, order, last)
	}

	assert.Nil(t, report(JobOrder{ID: "x", Submit: "good", Session: "before"}, JobReport{}).Job)
	assert.Nil(t, report(JobOrder{ID: "x", Submit: "good", Session: "now"}, JobReport{Seen: true}).Job)
	assert.False(t, report(JobOrder{ID: "proxied", Submit: "good", Session: "now"}, JobReport{}).Answered())
	assert.Zero(t, posts.Load(), "neither a lost record nor a proxy's 404 is a reason to submit")

	assert.True(t, report(JobOrder{ID: "x", Submit: "good", Session: "now"}, JobReport{}).Seen, "a duplicate counts as submitted")
	assert.Contains(t, report(JobOrder{ID: "x", Submit: "bad", Session: "now"}, JobReport{}).Rejection, "400: ValueError: no entrypoint")
	done := report(JobOrder{ID: "done"}, JobReport{})
	assert.Len(t, done.Log, ray.MaxLogTail)
	assert.True(t, strings.HasSuffix(done.Log, "the end"))
}
