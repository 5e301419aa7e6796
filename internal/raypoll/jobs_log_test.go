package raypoll

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/ray"
)

func withoutHead(order JobOrder) JobOrder {
	order.Dashboard = ray.Dashboard{}
	return order
}

func TestLogOutlivesItsHead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		order := submitOrder()
		poller.Follow(key, order)
		pass(20 * time.Second)
		head.jobs.Print("j", "epoch 7\n")
		pass(longestCopyInterval)

		head.answerWith(http.HandlerFunc(hang))
		poller.Follow(key, withoutHead(order))
		pass(lastLookTimeout)
		report := poller.Latest(key, order)
		assert.True(t, report.LogSettled)
		assert.True(t, report.Seen)
		assert.False(t, report.Answered(), "the old answer says nothing of the next head")
		assert.Contains(t, report.EarlierLog, "oops\nepoch 7\n")
	})
}

func TestWaitForALogIsBoundedEvenIfRayHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		head.answerWith(http.HandlerFunc(hang))
		order := submitOrder()
		order.WantLog = true
		poller.Follow(key, order)

		pass(logPatience - time.Second)
		assert.False(t, poller.Latest(key, order).LogSettled)
		pass(time.Second)
		assert.True(t, poller.Latest(key, order).LogSettled)
	})
}

func TestUnreadableFinalLogFallsBackOnTheEarlierOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		order := submitOrder()
		poller.Follow(key, order)
		pass(30 * time.Second)

		mux := http.NewServeMux()
		mux.Handle("/", head.ray())
		mux.HandleFunc("/api/v0/logs/", unavailable)
		head.answerWith(mux)
		pass(35 * time.Second)
		assert.False(t, poller.Latest(key, order).LogSettled)

		order.WantLog = true
		poller.Follow(key, order)
		pass(logPatience + jobInterval)
		report := poller.Latest(key, order)
		assert.True(t, report.LogSettled)
		assert.Contains(t, report.Log, "oops\n[the log could not be read in full: ")

		fetches := head.count("GET /api/v0/logs/file")
		pass(time.Hour)
		assert.Equal(t, fetches, head.count("GET /api/v0/logs/file"))
	})
}

func TestRunningJobNeverMakesTheHeadLoadItsWholeLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poller, head := jobPoller(t)
		mux := http.NewServeMux()
		mux.Handle("/", head.ray())
		mux.HandleFunc("/api/v0/logs/", func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "StatusCode.UNAUTHENTICATED", http.StatusInternalServerError)
		})
		head.answerWith(mux)

		poller.Follow(key, submitOrder())
		pass(50 * time.Second)
		assert.Zero(t, head.count("GET /api/jobs/j/logs"))
		pass(time.Minute)
		assert.Equal(t, 1, head.count("GET /api/jobs/j/logs"))
	})
}
