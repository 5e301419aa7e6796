package raypoll

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/test/fake"
)

func TestManyJobsDoNotFloodTheirHead(t *testing.T) {
	const jobs = 400
	synctest.Test(t, func(t *testing.T) {
		head := newTestHead()
		poller := &Jobs{Waker: head.waker(t.Context()), HTTP: fake.InMemory(head)}
		keyOf := func(i int) types.NamespacedName { return types.NamespacedName{Name: strconv.Itoa(i)} }
		questionsIn := func(duration time.Duration) int {
			before := head.count("GET /api/jobs/id")
			pass(duration)
			return head.count("GET /api/jobs/id") - before
		}

		for i := range jobs {
			poller.Follow(keyOf(i), JobOrder{Dashboard: dashboard, ID: "id"})
		}
		pass(eagerFor)
		assert.Equal(t, 800, questionsIn(8*time.Second))

		for i := 1; i < jobs; i++ {
			poller.Forget(keyOf(i))
		}
		pass(4 * time.Second)
		assert.Equal(t, 8, questionsIn(8*time.Second), "the last job has the head to itself")

		poller.Forget(keyOf(0))
		pass(0)
		assert.Empty(t, poller.crowds.sizes)
	})
}
