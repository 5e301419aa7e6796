package raypoll

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

func TestAsk(t *testing.T) {
	var posts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		switch {
		case r.URL.Path == "/api/version":
			fmt.Fprint(w, `{"session_name": "now"}`)
		case r.Method == http.MethodPost && string(body) == "bad":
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
	bad := report(JobOrder{ID: "x", Submit: "bad", Session: "now"}, JobReport{})
	assert.Contains(t, bad.Rejection, "400: ValueError: no entrypoint")
	done := report(JobOrder{ID: "done"}, JobReport{})
	assert.Len(t, done.Log, ray.MaxLogTail)
	assert.True(t, strings.HasSuffix(done.Log, "the end"))
}

func jobPoller(t *testing.T) (*Jobs, *testHead) {
	head := newTestHead()
	return &Jobs{Waker: head.waker(t.Context()), HTTP: fake.InMemory(head)}, head
}

func submitOrder() JobOrder {
	return JobOrder{
		Dashboard: dashboard,
		Attempt:   "1",
		ID:        "j",
		Submit:    `{"submission_id": "j", "entrypoint": "echo oops; exit 3"}`,
		Session:   "now",
	}
}

func TestJobIsFollowedToItsEndAndWakesOnlyOnChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		order := submitOrder()
		assert.False(t, poller.Latest(key, order).Answered())

		poller.Follow(key, order)
		pass(0)
		assert.Equal(t, "PENDING", poller.Latest(key, order).Job.Status)
		pass(time.Second)
		assert.Equal(t, "RUNNING", poller.Latest(key, order).Job.Status)

		head.wakes.Store(0)
		poller.Follow(key, order)
		pass(30 * time.Second)
		assert.Zero(t, head.wakes.Load())
		assert.Equal(t, time.Now(), poller.Latest(key, order).Asked)

		pass(30 * time.Second)
		report := poller.Latest(key, order)
		assert.Equal(t, new(int32(3)), report.Job.ExitCode)
		assert.Contains(t, report.Log, "\noops\n")
		assert.EqualValues(t, 1, head.wakes.Load())
		assert.Len(t, head.jobs.Received(), 1)

		asked := head.count("GET /api/jobs/j")
		pass(time.Hour)
		assert.Equal(t, asked, head.count("GET /api/jobs/j"), "an ended job is not asked about")
	})
}

func TestJobIsPolledEagerlyAtFirstAndNotOnceForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		poller.Follow(key, submitOrder())
		pass(10 * time.Second)
		assert.Equal(t, 51, head.count("GET /api/jobs/j"))
		pass(10 * time.Second)
		assert.Equal(t, 61, head.count("GET /api/jobs/j"))

		poller.Forget(key)
		pass(time.Minute)
		assert.Equal(t, 61, head.count("GET /api/jobs/j"))
		assert.Zero(t, poller.Latest(key, submitOrder()))
	})
}

func TestLostJobIsNotSentAgainUnderAChangedOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		order := submitOrder()
		poller.Follow(key, order)
		pass(time.Second)

		head.answerWith(&fake.Jobs{Session: "now"})
		order.URL = "http://127.0.0.2:8265"
		poller.Follow(key, order)
		pass(time.Minute)
		assert.Equal(t, JobReport{Asked: time.Now(), Session: "now", Seen: true}, poller.Latest(key, order))
		assert.Equal(t, 1, head.count("POST /api/jobs/"))

		order.Attempt = "2"
		assert.Zero(t, poller.Latest(key, order), "one attempt never sees another's report")
		poller.Follow(key, order)
		pass(0)
		assert.Equal(t, 2, head.count("POST /api/jobs/"))
	})
}

func TestRejectedJobIsNotSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		order := submitOrder()
		order.Submit = "{}"
		poller.Follow(key, order)
		pass(time.Minute)
		assert.Contains(t, poller.Latest(key, order).Rejection, "'entrypoint'")
		assert.Len(t, head.jobs.Received(), 1)
	})
}

func TestJobIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, _ := jobPoller(t)
		order := submitOrder()
		poller.Follow(key, order)
		pass(5 * time.Second)

		order.Stop = true
		poller.Follow(key, order)
		pass(time.Second)
		assert.Equal(t, "STOPPED", poller.Latest(key, order).Job.Status)
	})
}

func TestUnreadableLogDoesNotHoldBackTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		mux := http.NewServeMux()
		mux.Handle("/", head.ray())
		mux.HandleFunc("/api/v0/", unavailable)
		head.answerWith(mux)

		poller.Follow(key, submitOrder())
		pass(2 * time.Minute)
		report := poller.Latest(key, submitOrder())
		require.True(t, report.Answered())
		assert.Equal(t, "[the log could not be read in full: the dashboard answered 503: starting]", report.Log)
	})
}

func TestHeadThatHangsDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		mux := http.NewServeMux()
		mux.Handle("/", head.ray())
		mux.HandleFunc("/stuck/", hang)
		head.answerWith(mux)
		stuckKey := types.NamespacedName{Name: "stuck"}
		stuck := submitOrder()
		stuck.URL += "/stuck"

		poller.Follow(stuckKey, stuck)
		poller.Follow(key, submitOrder())
		pass(0)
		assert.True(t, poller.Latest(key, submitOrder()).Answered())
		assert.Zero(t, poller.Latest(stuckKey, stuck))

		pass(15 * time.Second)
		assert.Contains(t, poller.Latest(stuckKey, stuck).Failure, "cannot be reached")
	})
}
