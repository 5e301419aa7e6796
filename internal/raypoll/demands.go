package raypoll

import (
	"hash/fnv"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// A head is asked for its load at the first interval while nothing waits, and at the second while something does.
	calmInterval    = 10 * time.Second
	pendingInterval = 5 * time.Second
	// A head that fails is asked ever less often, up to this pause.
	longestFailurePause = 2 * time.Minute

	// The calm interval grows with the number of heads, so that together they are asked no faster than this.
	directSpacing = time.Second / 50
	proxySpacing  = time.Second / 10
)

// DemandsOrder says which head to ask.
type DemandsOrder struct {
	Dashboard ray.Dashboard
	Head      types.UID
	HeadIP    string
}

// DemandsReport is what a head has waited to place for two rounds or more. Nothing changes one that is published.
type DemandsReport struct {
	// Known is false until the head has answered, or has failed to for a while.
	Known bool
	// Failing tells that the last question had no answer.
	Failing bool

	Nodes   []ray.LiveNode
	Demands []ray.Demand
	// Since has, by a demand's Wants, when it was first reported.
	Since map[string]time.Time
}

// Demands asks heads what their schedulers have not placed.
type Demands struct {
	Waker
	HTTP *http.Client
	// ThroughProxy tells that HTTP leads through the API server.
	ThroughProxy bool

	followers followers[*demandsFollower]
}

type demandsFollower = follower[DemandsOrder, DemandsReport]

// Latest is the order for a key and the last report on it, or zero values. It sends nothing to Ray.
func (p *Demands) Latest(key types.NamespacedName) (DemandsOrder, DemandsReport) {
	f := p.followers.get(key)
	if f == nil {
		return DemandsOrder{}, DemandsReport{}
	}
	return f.currentOrder(), f.latest()
}

// Follow starts or changes the polling for a key.
func (p *Demands) Follow(key types.NamespacedName, order DemandsOrder) {
	p.followers.update(key, func(old *demandsFollower) *demandsFollower {
		if old != nil && old.currentOrder() == order {
			return old
		}
		if old != nil {
			old.stop()
		}
		f := newFollower[DemandsOrder, DemandsReport](p.Waker, key, order)
		p.start(f, key)
		return f
	})
}

// Forget ends the polling for a key.
func (p *Demands) Forget(key types.NamespacedName) { p.followers.forget(key) }

// start spreads the heads over the interval, since an operator that starts follows them all at once.
func (p *Demands) start(f *demandsFollower, key types.NamespacedName) {
	round := p.rounds(f)
	const untilAllAreCounted = time.Second
	time.AfterFunc(untilAllAreCounted, func() { pollSeldom(f.ctx, p.turnOf(key), round) })
}

// rounds gives the function that asks the head once, and returns the next pause.
func (p *Demands) rounds(f *demandsFollower) func() time.Duration {
	// These calls are not measured: a dashboard that nothing else needs must not set off the alert on unreachable heads.
	watch := &demandWatch{client: ray.Client{HTTP: p.client(), Dashboard: f.currentOrder().Dashboard}, answered: time.Now()}

	var pause time.Duration
	return func() time.Duration {
		report := watch.look(f.ctx)
		f.publish(func(stored *DemandsReport) { *stored = report }, demandsChanged)

		switch {
		case report.Failing:
			pause = max(min(2*pause, longestFailurePause), p.calmPause())
		case watch.load.Empty():
			pause = p.calmPause()
		default:
			pause = max(pendingInterval, p.calmPause()/2)
		}
		return pause
	}
}

// demandsChanged does not count a failure, which status does not show.
func demandsChanged(before, after DemandsReport) bool {
	before.Failing = after.Failing
	return anyChange(before, after)
}

// turnOf is a head's place within the interval.
func (p *Demands) turnOf(key types.NamespacedName) time.Duration {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(key.String()))
	thousandths := hash.Sum32() % 1000
	return p.calmPause() / 1000 * time.Duration(thousandths)
}

func (p *Demands) calmPause() time.Duration {
	spacing := directSpacing
	if p.ThroughProxy {
		spacing = proxySpacing
	}
	return max(calmInterval, time.Duration(p.followers.count())*spacing)
}

// client keeps no connection to a head between rounds. One would cost memory, and could hold up a mesh's drain.
func (p *Demands) client() *http.Client {
	if p.ThroughProxy {
		return p.HTTP
	}
	return &http.Client{Transport: closingTransport{next: p.HTTP.Transport}}
}

type closingTransport struct{ next http.RoundTripper }

func (t closingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	closing := *request
	closing.Close = true
	return t.next.RoundTrip(&closing)
}
