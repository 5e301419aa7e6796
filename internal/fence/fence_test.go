package fence

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	me       = "me"
	podsPath = "/api/v1/namespaces/ns/pods"
)

type record = resourcelock.LeaderElectionRecord

// storedLease stands in for the API server's.
type storedLease struct {
	resourcelock.Interface
	holder string
	// onUpdate, if set, runs while an update is in flight.
	onUpdate func() error
}

func (s *storedLease) Identity() string { return me }

func (s *storedLease) Get(context.Context) (*record, []byte, error) {
	return &record{HolderIdentity: s.holder}, nil, nil
}

func (s *storedLease) Update(_ context.Context, next record) error {
	if s.onUpdate != nil {
		if err := s.onUpdate(); err != nil {
			return err
		}
	}
	s.holder = next.HolderIdentity
	return nil
}

// process has a fence whose clocks can jump, as they do over a freeze, without any timer firing.
type process struct {
	*Fence
	lease  *Lease
	stored *storedLease
	sent   []*http.Request
	// answerAfter is how long the server takes.
	answerAfter time.Duration

	steadyJump, wallJump atomic.Int64
}

func inProcess(t *testing.T, test func(*testing.T, *process)) {
	synctest.Test(t, func(t *testing.T) {
		p := &process{Fence: New(), stored: &storedLease{}}
		p.lease = &Lease{Interface: p.stored, Fence: p.Fence}
		p.now = func() moment {
			return moment{
				steady: time.Now().Add(time.Duration(p.steadyJump.Load())),
				wall:   time.Now().Add(time.Duration(p.wallJump.Load())),
			}
		}
		test(t, p)
	})
}

func (p *process) jump(steady, wall time.Duration) {
	p.steadyJump.Add(int64(steady))
	p.wallJump.Add(int64(wall))
}

func (p *process) renew() error {
	return p.lease.Update(context.Background(), record{HolderIdentity: me})
}

func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	p.sent = append(p.sent, request)
	select {
	case <-time.After(p.answerAfter):
		return &http.Response{Body: http.NoBody}, nil
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}

func send(ctx context.Context, through http.RoundTripper, method, path string) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://127.0.0.1"+path, strings.NewReader("{}"))
	if err != nil {
		return err
	}
	response, err := through.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (p *process) write() error {
	return send(context.Background(), p.Kubernetes(p), http.MethodPost, podsPath)
}

func TestStandbyReadsAndMakesOnlyEveryReplicasWrites(t *testing.T) {
	inProcess(t, func(t *testing.T, p *process) {
		require.ErrorIs(t, p.write(), errNotLeading)
		require.NoError(t, send(t.Context(), p.Kubernetes(p), http.MethodGet, podsPath))
		shared := ForEveryReplica(t.Context())
		require.NoError(t, send(shared, p.Kubernetes(p), http.MethodPost, podsPath))

		require.NoError(t, p.renew())
		require.NoError(t, p.write())
		time.Sleep(Term)
		require.ErrorIs(t, send(shared, p.Kubernetes(p), http.MethodPost, podsPath), ErrLost)
	})
}

func TestNoWriteIsSentOnceEitherClockShowsTheTermOver(t *testing.T) {
	for name, jump := range map[string]struct{ steady, wall time.Duration }{
		"frozen process":            {steady: Term, wall: Term},
		"suspended machine":         {wall: Term},
		"frozen and clock set back": {steady: Term, wall: -time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			inProcess(t, func(t *testing.T, p *process) {
				require.NoError(t, p.renew())
				p.jump(jump.steady, jump.wall)

				for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
					require.ErrorIs(t, send(t.Context(), p.Kubernetes(p), method, podsPath), ErrLost)
					require.ErrorIs(t, send(t.Context(), p.Kubernetes(p), method, podsPath+"/h:8265/proxy/api/jobs/"), ErrLost)
					require.ErrorIs(t, send(t.Context(), p.Ray(p), method, "/api/jobs/"), ErrLost)
				}
				assert.Empty(t, p.sent)
				require.ErrorIs(t, p.renew(), ErrLost, "a closed fence stays closed")
			})
		})
	}
}

func TestTermRunsFromBeforeTheLastSuccessfulRenewalWasSent(t *testing.T) {
	inProcess(t, func(t *testing.T, p *process) {
		began := time.Now()
		p.stored.onUpdate = func() error {
			time.Sleep(4 * time.Second)
			return nil
		}
		require.NoError(t, p.renew())
		p.stored.onUpdate = func() error { return errors.New("refused") }
		require.Error(t, p.renew())

		<-p.Closed()
		assert.Equal(t, Term, time.Since(began))
	})
}

func TestRenewalThatIsAnsweredAfterTheTermOpensNothing(t *testing.T) {
	inProcess(t, func(t *testing.T, p *process) {
		require.NoError(t, p.renew())
		time.Sleep(Term - time.Second)
		p.stored.onUpdate = func() error {
			p.jump(2*time.Second, 2*time.Second)
			return nil
		}
		require.ErrorIs(t, p.renew(), ErrLost)
		require.ErrorIs(t, p.write(), ErrLost)
	})
}

func TestWriteInFlightLastsAsLongAsTheLease(t *testing.T) {
	inProcess(t, func(t *testing.T, p *process) {
		require.NoError(t, p.renew())
		began := time.Now()
		time.AfterFunc(10*time.Second, func() { assert.NoError(t, p.renew()) })
		p.answerAfter = time.Minute

		require.ErrorIs(t, send(t.Context(), p.Ray(p), http.MethodPut, "/api/serve/applications/"), context.Canceled)
		assert.Equal(t, 10*time.Second+Term, time.Since(began))
	})
}

func TestOnlyTheAPIServerIsToldWhenTheTermEnds(t *testing.T) {
	inProcess(t, func(t *testing.T, p *process) {
		require.NoError(t, p.renew())
		time.Sleep(5 * time.Second)
		require.NoError(t, send(t.Context(), p.Kubernetes(p), http.MethodPost, podsPath+"?dryRun=All"))
		require.NoError(t, send(t.Context(), p.Kubernetes(p), http.MethodPost, podsPath+"/h:8265/proxy/api/jobs/"))
		require.NoError(t, send(t.Context(), p.Ray(p), http.MethodPost, "/api/jobs/"))

		assert.Equal(t, "dryRun=All&timeout=7s", p.sent[0].URL.RawQuery)
		assert.Empty(t, p.sent[1].URL.RawQuery)
		assert.Empty(t, p.sent[2].URL.RawQuery)
	})
}

// A hypervisor's pause can leave both clocks standing.
func TestFenceClosesWhenTheLeaseShowsAnotherHolder(t *testing.T) {
	inProcess(t, func(t *testing.T, p *process) {
		p.stored.holder = "earlier"
		_, _, err := p.lease.Get(t.Context())
		require.NoError(t, err, "a standby sees other holders")
		require.NoError(t, p.renew())

		p.stored.holder = "later"
		_, _, err = p.lease.Get(t.Context())
		require.ErrorIs(t, err, ErrLost)
		require.ErrorIs(t, p.write(), ErrLost)
		require.ErrorIs(t, p.lease.Update(t.Context(), record{}), ErrLost)
		assert.Equal(t, "later", p.stored.holder, "the new leader's lease was released")
	})
}

func TestFenceClosesBeforeTheLeaseIsReleased(t *testing.T) {
	inProcess(t, func(t *testing.T, p *process) {
		require.NoError(t, p.renew())
		p.stored.onUpdate = func() error {
			assert.ErrorIs(t, p.write(), errReleased)
			return nil
		}
		require.NoError(t, p.lease.Update(t.Context(), record{}))
		assert.Empty(t, p.stored.holder)
	})
}

func TestOpenConnectionSendsNothingAfterTheTerm(t *testing.T) {
	inProcess(t, func(t *testing.T, p *process) {
		near, far := net.Pipe()
		received := make(chan []byte)
		go func() {
			data, _ := io.ReadAll(far)
			received <- data
		}()
		dial := p.Dial(func(context.Context, string, string) (net.Conn, error) { return near, nil })
		connection, err := dial(t.Context(), "tcp", "")
		require.NoError(t, err)

		_, err = io.WriteString(connection, "standby ")
		require.NoError(t, err)
		require.NoError(t, p.renew())
		_, err = io.WriteString(connection, "leader ")
		require.NoError(t, err)
		p.jump(Term, Term)
		_, err = io.WriteString(connection, "thawed")
		require.ErrorIs(t, err, ErrLost)
		assert.Equal(t, "standby leader ", string(<-received))
	})
}
