package ray

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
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
			fmt.Fprint(w, strings.Repeat("x", 10*MaxLogTail), "the end")
		case r.URL.Path == "/api/jobs/proxied":
			http.Error(w, `pods "head" not found`, http.StatusNotFound)
		default:
			http.Error(w, "Job x does not exist", http.StatusNotFound)
		}
	}))
	defer server.Close()
	report := func(order Order, last Report) Report {
		return ask(t.Context(), client{server.Client(), Dashboard{URL: server.URL}}, order, last)
	}

	assert.Nil(t, report(Order{ID: "x", Submit: "good", Session: "before"}, Report{}).Job)
	assert.Nil(t, report(Order{ID: "x", Submit: "good", Session: "now"}, Report{Seen: true}).Job)
	assert.False(t, report(Order{ID: "proxied", Submit: "good", Session: "now"}, Report{}).Answered())
	assert.Zero(t, posts.Load(), "neither a lost record nor a proxy's 404 is a reason to submit")

	assert.True(t, report(Order{ID: "x", Submit: "good", Session: "now"}, Report{}).Seen, "a duplicate counts as submitted")
	assert.Contains(t, report(Order{ID: "x", Submit: "bad", Session: "now"}, Report{}).Rejection, "400: ValueError: no entrypoint")
	done := report(Order{ID: "done"}, Report{})
	assert.Len(t, done.Log, MaxLogTail)
	assert.True(t, strings.HasSuffix(done.Log, "the end"))
}
