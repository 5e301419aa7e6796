package raypoll

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/test/fake"
)

const (
	askedForLoad  = "GET /api/cluster_status"
	askedForTasks = "GET /api/v0/tasks"
)

var gpuTask = fake.PendingTask{Job: "a", Resources: map[string]float64{"GPU": 1}}

type demandsRig struct {
	*testHead
	scheduler *fake.Scheduler
	poller    *Demands
}

func followDemands(t *testing.T, pending ...fake.PendingTask) demandsRig {
	r := demandsRig{testHead: newTestHead(), scheduler: &fake.Scheduler{HeadIP: "127.0.0.1"}}
	r.scheduler.SetPending(pending...)
	r.answerWith(r.scheduler.Around(r.ray()))
	r.poller = &Demands{Waker: r.waker(t.Context()), HTTP: fake.InMemory(r.testHead)}
	r.poller.Follow(key, DemandsOrder{Dashboard: dashboard})
	return r
}

func (r demandsRig) report() DemandsReport {
	_, report := r.poller.Latest(key)
	return report
}

func TestAnIdleHeadIsAskedOnlyForItsLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := followDemands(t)
		pass(time.Hour)
		assert.Equal(t, DemandsReport{Known: true}, r.report())
		assert.InDelta(t, 360, r.count(askedForLoad), 1)
		assert.Len(t, r.requests, 1)
		assert.EqualValues(t, 1, r.wakes.Load())
	})
}

func TestADemandIsReportedWhileItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := followDemands(t)
		pass(time.Minute)
		r.scheduler.SetPending(gpuTask)
		pass(15 * time.Second)
		first := r.report()
		require.Len(t, first.Demands, 1)
		assert.Equal(t, "a", first.Demands[0].Job)
		assert.Len(t, first.Nodes, 1)

		pass(10 * time.Minute)
		assert.Equal(t, first, r.report())
		assert.EqualValues(t, 2, r.wakes.Load())
		assert.Equal(t, 21, r.count(askedForTasks))

		r.scheduler.SetPending()
		pass(5 * time.Second)
		assert.Equal(t, DemandsReport{Known: true}, r.report())
	})
}

func TestAPassingWaitIsNotReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := followDemands(t)
		pass(time.Minute)
		for range 50 {
			r.scheduler.SetPending(gpuTask)
			pass(4 * time.Second)
			r.scheduler.SetPending()
			pass(13 * time.Second)
		}
		assert.Zero(t, r.count(askedForTasks))
		assert.EqualValues(t, 1, r.wakes.Load())
	})
}

func TestTheFirstKnownReportHasWhatWaitedBeforeARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := followDemands(t, gpuTask)
		for !r.report().Known {
			pass(100 * time.Millisecond)
		}
		assert.Len(t, r.report().Demands, 1)
	})
}

func TestSlowDetailsAreAskedForLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := followDemands(t, gpuTask)
		r.answerWith(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path == "/api/v0/tasks" && request.Context().Err() == nil {
				select {
				case <-request.Context().Done():
				case <-time.After(10 * time.Second):
				}
			}
			r.scheduler.Around(r.ray()).ServeHTTP(w, request)
		}))
		pass(10 * time.Minute)
		assert.Equal(t, 6, r.count(askedForTasks))
	})
}

func TestAHeadThatStopsAnswering(t *testing.T) {
	frozen := func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": {"clusterStatus": "then\nDemands:\n {'GPU': 1.0}: 1+ pending tasks/actors"}}`)
	}
	for name, handler := range map[string]http.HandlerFunc{"fails": unavailable, "hangs": hang, "repeats itself": frozen} {
		synctest.Test(t, func(t *testing.T) {
			r := followDemands(t, gpuTask)
			pass(time.Minute)
			r.answerWith(handler)
			pass(30 * time.Second)
			assert.Len(t, r.report().Demands, 1, name)

			pass(5 * time.Minute)
			assert.Equal(t, DemandsReport{Known: true, Failing: true}, r.report(), name)
			asked := r.count(askedForLoad)
			pass(time.Hour)
			assert.LessOrEqual(t, r.count(askedForLoad)-asked, 30, name)
			assert.EqualValues(t, 2, r.wakes.Load(), name)
		})
	}
}

func TestAFleetIsAskedAtABoundedRate(t *testing.T) {
	for throughProxy, perSecond := range map[bool]int{false: 50, true: 10} {
		synctest.Test(t, func(t *testing.T) {
			var asked, keptOpen atomic.Int32
			idle := (&fake.Scheduler{}).Around(http.NotFoundHandler())
			heads := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				asked.Add(1)
				if !request.Close {
					keptOpen.Add(1)
				}
				idle.ServeHTTP(w, request)
			})
			poller := &Demands{Waker: newTestHead().waker(t.Context()), HTTP: fake.InMemory(heads), ThroughProxy: throughProxy}
			for i := range 1000 {
				poller.Follow(types.NamespacedName{Namespace: "ns", Name: fmt.Sprint("c", i)}, DemandsOrder{Dashboard: dashboard})
			}

			pass(11 * time.Second)
			assert.InEpsilon(t, 10*perSecond, asked.Load(), 0.3, "at the start")
			pass(90 * time.Second)
			assert.InEpsilon(t, 100*perSecond, asked.Load(), 0.05)
			assert.Equal(t, throughProxy, keptOpen.Load() > 0)
		})
	}
}
