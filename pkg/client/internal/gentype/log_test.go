package gentype

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/watch"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestAStoppedWatchEndsThoughAnEventIsUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := watch.NewFake()
		logging := newLoggingWatch(t.Context(), source)
		source.Add(&rayv1.RayJob{})

		logging.Stop()
		logging.Stop()
		synctest.Wait()

		_, open := <-logging.ResultChan()
		assert.False(t, open)
		assert.True(t, source.IsStopped())
	})
}

func TestAWatchEndsWithItsSource(t *testing.T) {
	source := watch.NewFake()
	logging := newLoggingWatch(t.Context(), source)
	source.Stop()

	_, open := <-logging.ResultChan()
	assert.False(t, open)
}
