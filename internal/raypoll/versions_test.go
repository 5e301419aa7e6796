package raypoll

import (
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/test/fake"
)

func TestEachHeadIsAskedForItsVersionUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		head := newTestHead()
		head.answerWith(http.HandlerFunc(unavailable))
		poller := &Versions{Waker: head.waker(t.Context()), HTTP: fake.InMemory(head)}
		order := VersionOrder{Dashboard: dashboard, Head: "first"}

		poller.Follow(key, order)
		pass(0)
		assert.Empty(t, poller.Latest(key, order))
		head.answerWith(head.ray())
		pass(time.Hour)
		poller.Follow(key, order)
		assert.Equal(t, "2.54.0", poller.Latest(key, order))
		assert.Equal(t, 2, head.count("GET /api/version"))
		assert.EqualValues(t, 1, head.wakes.Load())

		order.Head = "second"
		assert.Empty(t, poller.Latest(key, order))
	})
}

func TestHeadThatGivesNoVersionIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		head := newTestHead()
		head.answerWith(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"ray_version": "2.54 <script>"}`)
		}))
		poller := &Versions{Waker: head.waker(t.Context()), HTTP: fake.InMemory(head)}
		order := VersionOrder{Dashboard: dashboard}

		poller.Follow(key, order)
		pass(time.Hour)
		assert.Empty(t, poller.Latest(key, order))
		assert.Equal(t, 4, head.count("GET /api/version"))
	})
}

func TestAHeadIsWarmedUpOnceIfItsRayWouldRecordNoJob(t *testing.T) {
	for _, test := range []struct {
		version string
		warmUp  bool
		posts   int
	}{{"2.54.0", true, 1}, {"2.54.0", false, 0}, {"2.52.1", true, 0}} {
		synctest.Test(t, func(t *testing.T) {
			head := newTestHead()
			head.answerWith(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, `{"ray_version": "`+test.version+`"}`)
			}))
			poller := &Versions{Waker: head.waker(t.Context()), HTTP: fake.InMemory(head)}
			order := VersionOrder{Dashboard: dashboard, WarmUp: test.warmUp}

			poller.Follow(key, order)
			pass(time.Hour)
			assert.Equal(t, test.version, poller.Latest(key, order))
			assert.Equal(t, test.posts, head.count("POST /api/jobs/"), test)
		})
	}
}
