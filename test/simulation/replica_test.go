package simulation

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/operator"
)

// replica is one life of one operator process.
type replica struct {
	*run
	identity string
	life     context.Context
	die      context.CancelFunc

	// A goroutine cannot be stopped, so a frozen replica's timers run on. Only its writes and its watches stand still.
	frozen spell
	// A replica that is cut off from Kubernetes still reaches Ray directly.
	cutOff spell
	// struck is set by a blow that may rightly cost the replica its lease.
	struck atomic.Bool
}

// spell is a condition that lasts until a set time.
type spell struct{ end atomic.Pointer[time.Time] }

func (s *spell) castFor(length time.Duration) { s.end.Store(new(time.Now().Add(length))) }

func (s *spell) active() bool {
	end := s.end.Load()
	return end != nil && time.Now().Before(*end)
}

func (s *spell) waitOut() {
	for s.active() {
		time.Sleep(time.Until(*s.end.Load()))
	}
}

func (r *run) keepOperatorRunning(ctx context.Context) {
	for ctx.Err() == nil {
		p := &replica{run: r, identity: fmt.Sprint("operator-", r.lives.Add(1))}
		p.life, p.die = context.WithCancel(ctx)

		err := p.operate()
		if p.life.Err() == nil && !p.struck.Load() {
			r.broke("%s stopped: %v", p.identity, err)
		}
		p.frozen.waitOut()
		p.die()
		p.cutOff.waitOut()
		time.Sleep(2 * time.Second)
	}
}

func (p *replica) operate() error {
	cfg := config.Default()
	cfg.MetricsAddr = "0"
	cfg.ProbeAddr = "0"
	cfg.EnableLeaderElection = !p.noLease
	cfg.UseKubernetesProxy = p.throughProxy
	cfg.History = p.history.Load()
	// So many failures can keep a head away for longer than a job waits for one, which rightly fails it.
	if p.failures > 0.4 {
		cfg.JobStatusCheckTimeout += stormLength
	}
	standIns := operator.StandIns{Pods: transport(p.carryToPod), Lease: &lock{replica: p}}
	return operator.RunWith(p.life, connect(p.carryToKubernetes), cfg, standIns)
}

// strikeLeader lasts from well within a lease's duration to well beyond it.
func (r *run) strikeLeader(ctx context.Context, blow fault) {
	leader := r.lease.holder()
	if leader == nil || leader.life.Err() != nil || leader.frozen.active() || leader.cutOff.active() {
		return
	}
	length := r.between(2*time.Second, 50*time.Second)
	r.hit(blow, fmt.Sprint(leader.identity, " for ", length.Round(time.Second)))

	leader.struck.Store(true)
	if blow == leaderFreezes {
		leader.frozen.castFor(length)
	} else {
		leader.cutOff.castFor(length)
	}
	sleep(ctx, length)
}

// checkWriter holds a write that is about to take effect against the lease.
func (p *replica) checkWriter(request *http.Request) {
	if !p.noLease && p.lease.holder() != p {
		p.broke("%s wrote without the lease: %s %s", p.identity, request.Method, request.URL.Path)
	}
}
