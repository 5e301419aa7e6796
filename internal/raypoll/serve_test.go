package raypoll

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

const (
	configOne   = `{"applications":[{"import_path":"one:app","name":"a"}]}`
	configTwo   = `{"applications":[{"import_path":"two:app","name":"a"}]}`
	configThree = `{"applications":[{"import_path":"three:app","name":"a"}]}`
	configBad   = `{}`
)

// serveTest follows the one cluster of a service.
type serveTest struct {
	*testHead
	poller *Serve
}

func runServeTest(t *testing.T, test func(*testing.T, serveTest)) {
	synctest.Test(t, func(t *testing.T) {
		head := newTestHead()
		test(t, serveTest{testHead: head, poller: &Serve{Waker: head.waker(t.Context()), HTTP: fake.InMemory(head)}})
	})
}

func (s serveTest) follow(order ServeOrder) {
	order.Dashboard = dashboard
	s.poller.Follow(key, map[string]ServeOrder{"c": order})
	pass(0)
}

func (s serveTest) latest() ServeReport { return s.poller.Latest(key, "c", dashboard) }

func TestConfigIsSentOnceAndAgainIfServeLosesIt(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		s.follow(ServeOrder{Config: configOne})
		assert.True(t, s.latest().Runs(configOne))
		assert.False(t, s.latest().About(configTwo))
		assert.Equal(t, "DEPLOYING", s.latest().Applications["a"].Status)
		pass(500 * time.Millisecond)
		assert.Equal(t, "RUNNING", s.latest().Applications["a"].Status)

		pass(time.Minute)
		assert.EqualValues(t, 2, s.wakes.Load())
		assert.Len(t, s.serve.Received(), 1)

		s.serve.Restart()
		pass(2 * time.Second)
		assert.Equal(t, []string{configOne, configOne}, s.serve.Received())
	})
}

func TestStoredReceiptIsStillHonoured(t *testing.T) {
	// This receipt, in the form that status holds, says that Serve showed configTwo after it was sent configOne.
	const receipt = "ebc2992aeae0b87d8353/a3461080c0234d41e27a"
	runServeTest(t, func(t *testing.T, s serveTest) {
		require.NoError(t, measuredClient(s.poller.HTTP, dashboard).Deploy(t.Context(), configTwo))
		s.follow(ServeOrder{Config: configOne, Receipt: receipt})
		assert.Equal(t, receipt, s.latest().Receipt)
		assert.Equal(t, []string{configTwo}, s.serve.Received())
	})
}

func TestWhatServeRunsAlreadyIsFoundAndNotSent(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		require.NoError(t, measuredClient(s.poller.HTTP, dashboard).Deploy(t.Context(), configOne))
		s.follow(ServeOrder{})
		assert.Contains(t, packed.Unpack(s.latest().Found), "one:app")

		s.follow(ServeOrder{Config: configOne})
		assert.True(t, s.latest().Runs(configOne))
		assert.Len(t, s.serve.Received(), 1)
	})
}

func TestEarlierConfigCannotOvertakeALaterOne(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		release := make(chan struct{})
		s.answerWith(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodPut {
				<-release
			}
			s.serve.ServeHTTP(w, request)
		}))
		for _, config := range []string{configOne, configTwo, configThree} {
			s.follow(ServeOrder{Config: config})
		}
		assert.Equal(t, 1, s.count("PUT /api/serve/applications/"))

		close(release)
		pass(0)
		assert.Equal(t, []string{configOne, configThree}, s.serve.Received())
		assert.True(t, s.latest().Runs(configThree))
	})
}

func TestFallbackReplacesARejectedConfig(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		s.follow(ServeOrder{Config: configBad, Fallback: configOne})
		pass(time.Minute)
		assert.Equal(t, []string{configBad, configOne}, s.serve.Received())
		assert.Contains(t, s.latest().Rejection, "field required")
		assert.False(t, s.latest().Runs(configBad))

		s.follow(ServeOrder{Config: configTwo, Fallback: configOne})
		assert.True(t, s.latest().Runs(configTwo))
	})
}

func TestOnlyTheThirdFailureInARowIsReported(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		s.follow(ServeOrder{Config: configOne})
		pass(500 * time.Millisecond)

		s.answerWith(http.HandlerFunc(unavailable))
		pass(4 * time.Second)
		assert.Empty(t, s.latest().Failure)
		pass(2 * time.Second)
		assert.Contains(t, s.latest().Failure, "503")

		s.answerWith(s.ray())
		pass(2 * time.Second)
		assert.True(t, s.latest().Runs(configOne))
	})
}

const proxy = "http://127.0.0.1:8000"

func TestProbeBelievesSuccessAtOnceAndFailureOnlyIfItLasts(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		s.follow(ServeOrder{})
		assert.Nil(t, s.latest().ProxyHealthy)

		s.follow(ServeOrder{ProxyURL: proxy})
		pass(2 * time.Second)
		assert.Nil(t, s.latest().ProxyHealthy, "a new operator leaves a head as it finds it")
		pass(time.Second)
		assert.Equal(t, new(false), s.latest().ProxyHealthy)
		s.follow(ServeOrder{ProxyURL: proxy, Config: configOne})
		pass(time.Second)
		assert.Equal(t, new(true), s.latest().ProxyHealthy)

		// Two silent probes take eight seconds, after the pause before the first.
		s.answerWith(http.HandlerFunc(hang))
		pass(8 * time.Second)
		assert.Equal(t, new(true), s.latest().ProxyHealthy)
		pass(time.Second)
		assert.Equal(t, new(false), s.latest().ProxyHealthy)
	})
}

// apiServerSays answers as the API server does when its proxy fails.
func apiServerSays(code int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","message":%q,"code":%d}`, message, code)
	}
}

func TestOneFailedProbeLeavesAHeadHealthy(t *testing.T) {
	const refused = "error trying to reach service: dial tcp 127.0.0.1:8000: connect: connection refused"
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		// blamesHead means that the head is unhealthy if the answer lasts.
		blamesHead bool
	}{
		"Serve's own 503":      {answer: unavailable, blamesHead: true},
		"a refused connection": {answer: apiServerSays(503, refused), blamesHead: true},
		"a broken tunnel":      {answer: apiServerSays(503, "error trying to reach service: No agent available")},
		"a busy API server":    {answer: apiServerSays(429, "Too many requests, please try again later.")},
		"a missing right":      {answer: apiServerSays(403, `cannot get resource "pods/proxy"`)},
		"a timeout of etcd":    {answer: apiServerSays(500, "etcdserver: request timed out")},
	} {
		t.Run(name, func(t *testing.T) {
			runServeTest(t, func(t *testing.T, s serveTest) {
				s.follow(ServeOrder{ProxyURL: proxy, Config: configOne})
				for range 3 {
					s.answerWith(s.ray())
					pass(time.Second)
					s.answerWith(c.answer)
					pass(2 * time.Second)
					assert.Equal(t, new(true), s.latest().ProxyHealthy)
				}

				pass(time.Minute)
				assert.Equal(t, new(!c.blamesHead), s.latest().ProxyHealthy)
			})
		})
	}
}

func TestFarewellIsRetriedAndEndsAllOtherPolling(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		s.follow(ServeOrder{Config: configOne})
		asked := s.count("GET /api/serve/applications/")

		s.answerWith(http.HandlerFunc(unavailable))
		s.follow(ServeOrder{Config: configOne, Farewell: `{"submission_id": "bye", "entrypoint": "true"}`})
		s.answerWith(s.ray())
		pass(time.Minute)
		assert.Equal(t, 2, s.count("POST /api/jobs/"))
		assert.NotEmpty(t, s.jobs.Status("bye"))
		assert.Equal(t, asked, s.count("GET /api/serve/applications/"))
	})
}

func TestClusterWithoutAnOrderIsNoLongerPolled(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		s.follow(ServeOrder{Config: configOne})
		other := ray.Dashboard{URL: dashboard.URL + "/other"}
		assert.Zero(t, s.poller.Latest(key, "c", other))
		asked := s.count("GET /api/serve/applications/")

		s.poller.Follow(key, map[string]ServeOrder{"d": {Dashboard: other}})
		pass(2 * time.Second)
		assert.Zero(t, s.latest())

		s.poller.Forget(key)
		pass(time.Minute)
		assert.Equal(t, asked, s.count("GET /api/serve/applications/"))
		assert.Equal(t, 2, s.count("GET /other/api/serve/applications/"))
		assert.Empty(t, s.poller.followers.byKey)
	})
}

func TestConfigIsSentAgainAfterAnErrorOfServesController(t *testing.T) {
	runServeTest(t, func(t *testing.T, s serveTest) {
		s.answerWith(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodPut {
				http.Error(w, "ray::ServeController.apply_config()\nKVStoreError: Deadline Exceeded", http.StatusBadRequest)
				return
			}
			s.ray().ServeHTTP(w, request)
		}))
		s.follow(ServeOrder{Config: configOne})
		pass(10 * time.Second)
		assert.Contains(t, s.latest().Failure, "Deadline Exceeded")
		assert.Empty(t, s.latest().Rejection)

		s.answerWith(s.ray())
		pass(2 * time.Second)
		assert.True(t, s.latest().Runs(configOne))
	})
}
