package raypoll

import (
	"context"
	"net"
	"net/http"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fake"
)

const (
	probes    = "GET /-/healthz"
	questions = "GET /api/serve/applications/"
)

// pipes is a listener whose connections are in memory, so that they work on the virtual clock.
type pipes struct {
	accepted chan net.Conn
	closed   chan struct{}
}

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) Close() error {
	close(p.closed)
	return nil
}

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.accepted:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case p.accepted <- server:
		return client, nil
	case <-p.closed:
		return nil, syscall.ECONNREFUSED
	}
}

// withSettledProxy gives a service that has served for a minute. Its proxy is a server that the test can end.
func withSettledProxy(t *testing.T, order ServeOrder, test func(*testing.T, serveTest, *http.Server)) {
	synctest.Test(t, func(t *testing.T) {
		head := newTestHead()
		listener := pipes{accepted: make(chan net.Conn), closed: make(chan struct{})}
		server := &http.Server{Handler: head, ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()

		toProxy := &http.Transport{DialContext: ray.Watched(listener.dial)}
		client := &http.Client{Transport: byPort{proxy: toProxy, dashboard: fake.InMemory(head).Transport}}
		s := serveTest{testHead: head, poller: &Serve{Waker: head.waker(t.Context()), HTTP: client}}
		s.follow(order)
		pass(time.Minute)
		assert.Equal(t, new(true), s.latest().ProxyHealthy)
		test(t, s, server)
	})
}

type byPort struct{ proxy, dashboard http.RoundTripper }

func (b byPort) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Port() == "8000" {
		return b.proxy.RoundTrip(request)
	}
	return b.dashboard.RoundTrip(request)
}

var steadyOrder = ServeOrder{Config: configOne, ProxyURL: proxy, Steady: true}

func TestRequestsToASettledHead(t *testing.T) {
	inMesh, upgrading := steadyOrder, steadyOrder
	inMesh.InMesh = true
	upgrading.Steady = false
	for name, c := range map[string]struct {
		order             ServeOrder
		probes, questions int
	}{
		"steady":        {order: steadyOrder, probes: 20, questions: 10},
		"in a mesh":     {order: inMesh, probes: 80, questions: 10},
		"in an upgrade": {order: upgrading, probes: 20, questions: 40},
	} {
		t.Run(name, func(t *testing.T) {
			withSettledProxy(t, c.order, func(t *testing.T, s serveTest, _ *http.Server) {
				probed, asked := s.count(probes), s.count(questions)
				pass(80 * time.Second)
				assert.Equal(t, c.probes, s.count(probes)-probed)
				assert.Equal(t, c.questions, s.count(questions)-asked)
			})
		})
	}
}

func TestDeadProxyIsNoticedInTimeWheneverItDies(t *testing.T) {
	for delay := time.Millisecond; delay < watchedProbeInterval; delay += 500 * time.Millisecond {
		withSettledProxy(t, steadyOrder, func(t *testing.T, s serveTest, server *http.Server) {
			pass(delay)
			_ = server.Close()
			pass(0)
			assert.Equal(t, new(false), s.latest().ProxyHealthy, "it exited after %s", delay)
		})

		withSettledProxy(t, steadyOrder, func(t *testing.T, s serveTest, _ *http.Server) {
			pass(delay)
			s.answerWith(http.HandlerFunc(hang))
			pass(7 * time.Second)
			assert.Equal(t, new(true), s.latest().ProxyHealthy, "it may only be busy")
			pass(5 * time.Second)
			assert.Equal(t, new(false), s.latest().ProxyHealthy, "it hung after %s", delay)
		})
	}
}

func TestOneErrorAfterAClosedConnectionLeavesAHeadHealthy(t *testing.T) {
	withSettledProxy(t, steadyOrder, func(t *testing.T, s serveTest, server *http.Server) {
		s.answerWith(http.HandlerFunc(unavailable))
		server.SetKeepAlivesEnabled(false)
		pass(time.Second)
		assert.Equal(t, new(true), s.latest().ProxyHealthy)
		pass(time.Second)
		assert.Equal(t, new(false), s.latest().ProxyHealthy)
	})
}

func TestProxyThatKeepsNoConnectionIsProbedEachSecond(t *testing.T) {
	withSettledProxy(t, steadyOrder, func(t *testing.T, s serveTest, server *http.Server) {
		server.SetKeepAlivesEnabled(false)
		pass(time.Second)
		probed := s.count(probes)
		pass(20 * time.Second)
		assert.Equal(t, 20, s.count(probes)-probed)
	})
}

func TestAnySignOfChangeEndsServesRest(t *testing.T) {
	lostPod, upgrading := steadyOrder, steadyOrder
	lostPod.ReadyPods++
	upgrading.Steady = false
	for name, stir := range map[string]func(serveTest, *http.Server){
		"another number of pods": func(s serveTest, _ *http.Server) { s.follow(lostPod) },
		"an upgrade":             func(s serveTest, _ *http.Server) { s.follow(upgrading) },
		"a dead proxy": func(_ serveTest, server *http.Server) {
			_ = server.Close()
			pass(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withSettledProxy(t, steadyOrder, func(t *testing.T, s serveTest, server *http.Server) {
				for asked := s.count(questions); s.count(questions) == asked; {
					pass(100 * time.Millisecond)
				}
				asked := s.count(questions)
				stir(s, server)
				assert.Equal(t, asked+1, s.count(questions))
				pass(2 * serveInterval)
				assert.Equal(t, asked+3, s.count(questions))
			})
		})
	}
}
