package recent

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// countSlowly takes a second to answer, with the number of times that it has been asked.
func countSlowly(last int) (int, time.Duration) {
	time.Sleep(time.Second)
	return last + 1, time.Minute
}

func assertAnswer(t *testing.T, answer *Answer[int], want int, wantWait time.Duration) {
	start := time.Now()
	got, err := answer.Get(t.Context(), countSlowly)
	assert.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Equal(t, wantWait, time.Since(start))
}

func TestOnlyTheFirstAnswerIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := &Answer[int]{}
		go assertAnswer(t, answer, 1, time.Second)
		assertAnswer(t, answer, 1, time.Second)
		assertAnswer(t, answer, 1, 0)

		time.Sleep(time.Minute)
		go assertAnswer(t, answer, 2, time.Second)
		synctest.Wait()
		assertAnswer(t, answer, 1, 0)

		time.Sleep(2 * time.Second)
		assertAnswer(t, answer, 2, 0)
	})
}

func TestTheWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := &Answer[int]{}
		go assertAnswer(t, answer, 1, time.Second)
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := answer.Get(ctx, countSlowly)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		time.Sleep(time.Second)
	})
}

func TestAQuestionThatPanickedIsAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := &Answer[int]{}
		assert.Panics(t, func() {
			_, _ = answer.Get(t.Context(), func(int) (int, time.Duration) { panic("a bug") })
		})
		assertAnswer(t, answer, 1, time.Second)
	})
}
