package raypoll

import (
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

func TestActivityWakesAtEveryAnswerToTheCurrentOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		head := newTestHead()
		head.answerWith(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"driver": {"is_active": "ACTIVE"}}`)
		}))
		poller := &Activity{Waker: head.waker(t.Context()), HTTP: fake.InMemory(head)}
		order := ActivityOrder{Dashboard: dashboard, Interval: time.Minute}

		poller.Follow(key, order)
		pass(90 * time.Second)
		poller.Follow(key, order)
		pass(30 * time.Second)
		assert.Equal(t, ray.Activity{Asked: time.Now(), Busy: "a driver is connected"}, poller.Latest(key, order))
		assert.EqualValues(t, 3, head.wakes.Load())

		head.answerWith(http.HandlerFunc(hang))
		order.Interval = time.Second
		assert.Zero(t, poller.Latest(key, order))
		poller.Follow(key, order)
		pass(time.Second)
		assert.Zero(t, poller.Latest(key, order), "a new order starts without an answer")

		poller.Forget(key)
		pass(time.Hour)
		assert.EqualValues(t, 3, head.wakes.Load(), "a cancelled call is not an answer")
		assert.Equal(t, 4, head.count("GET /api/component_activities"))
	})
}
