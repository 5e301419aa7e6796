package alarm

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestTheEarliestTimeWins(t *testing.T) {
	var a Alarm
	assert.Zero(t, a.Result(now))

	a.At(now.Add(time.Hour))
	a.At(now.Add(time.Minute))
	a.At(now.Add(2 * time.Hour))
	a.At(time.Time{})
	assert.Equal(t, time.Minute, a.Result(now).RequeueAfter)
	assert.Equal(t, time.Millisecond, a.Result(now.Add(time.Hour)).RequeueAfter, "a time that has passed still wakes")
}

func TestAwaitAsksOnlyForAMomentToCome(t *testing.T) {
	var a Alarm
	assert.False(t, a.Await(now, now))
	assert.Zero(t, a.Result(now))

	assert.True(t, a.Await(now.Add(time.Second), now))
	assert.Equal(t, time.Second, a.Result(now).RequeueAfter)
}
