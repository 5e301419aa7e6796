package raypoll

import (
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	serveInterval     = 2 * time.Second
	deployingInterval = 500 * time.Millisecond
	farewellInterval  = 2 * time.Second
	// A Serve that is whole, and has had no news for restAfterCalm, is asked at restingInterval.
	restAfterCalm   = 10 * time.Second
	restingInterval = 8 * time.Second
	// bytesPerSecond spaces out the questions to a head with long answers, so that it takes little of the operator's CPU.
	bytesPerSecond = 2 << 20
	// patience is how many questions in a row must fail before that is reported.
	patience = 3
)

// ServeOrder says what one cluster's Serve is to run.
type ServeOrder struct {
	ray.Dashboard
	// ProxyURL leads to the head's Serve proxy. It is empty if that is not to be probed.
	ProxyURL string
	// InMesh tells that a sidecar answers for the proxy, and keeps connections open after the proxy has gone.
	InMesh bool
	// Steady tells that no upgrade goes by this cluster's reports, so that they may come less often.
	Steady bool
	// ReadyPods counts the pods that take requests. When it changes, Serve is likely to have news.
	ReadyPods int
	// Config is sent unless Serve runs it. Fallback takes its place if it is empty, or if Ray rejects it.
	Config   string
	Fallback string
	// Receipt is the last one that was stored, for a new follower to start from.
	Receipt string
	// Farewell is a job to submit to a cluster that has been replaced. Nothing else is then done.
	Farewell string
}

// ServeReport is the latest that is known of one cluster's Serve.
type ServeReport struct {
	// For is the digest of the Config that was ordered at the time. It is empty until there is something to report.
	For string
	// Failure is why Serve could not be asked, or could not be given the config.
	Failure string
	// Rejection is why Ray will not take that Config.
	Rejection string
	// UnusableCode is why the head cannot be given the stored code that the Config names.
	UnusableCode *cause.Cause
	// Receipt ties what was last sent to what Serve then showed.
	Receipt string
	// Applications may lack some, but none that a decision needs. See ray.ServeState.
	Applications  map[string]ray.Application
	Omitted       ray.Omitted
	Capacity      *float64
	ProxyLocation string
	// Found is a packed config of what Serve runs, if the order had none.
	Found string
	// ProxyHealthy is nil until a probe has decided.
	ProxyHealthy *bool
}

// About reports whether the report is an answer to an order for that config.
func (r ServeReport) About(config string) bool { return r.For == desired.Digest(config) }

// Runs reports whether Serve had accepted a config before it gave the statuses in the report.
func (r ServeReport) Runs(config string) bool {
	return r.About(config) && r.Failure == "" && r.Rejection == "" && r.UnusableCode == nil
}

func (r ServeReport) deploying() bool {
	for _, app := range r.Applications {
		if app.Status == "DEPLOYING" {
			return true
		}
	}
	return false
}

// whole reports whether there are applications, and all of them run all their replicas.
func (r ServeReport) whole() bool {
	for _, app := range r.Applications {
		if app.Status != "RUNNING" {
			return false
		}
		for _, deployment := range app.Deployments {
			if deployment.Status != "HEALTHY" || deployment.Running < deployment.Wanted {
				return false
			}
		}
	}
	return len(r.Applications) > 0 && r.Failure == "" && r.UnusableCode == nil
}

// Serve keeps the clusters of RayServices on their configs.
type Serve struct {
	Waker
	HTTP *http.Client
	Code Code

	followers followers[clusterFollowers]
	rooms     rooms
}

// clusterFollowers are one service's, by the cluster's name. A stored map is never written to again.
type clusterFollowers map[string]*serveFollower

func (c clusterFollowers) stop() {
	for _, f := range c {
		f.stop()
	}
}

// serveFollower outlives a change of config: one goroutine sends them all, so an earlier one cannot overtake a later.
type serveFollower struct {
	*follower[ServeOrder, ServeReport]
	// askNow cuts the pause before the next question to Serve short.
	askNow chan struct{}
	// resting tells that this pause is a long one.
	resting atomic.Bool
}

// Latest is the last report of one of a service's clusters. It is empty unless that dashboard is the one being polled.
func (p *Serve) Latest(service types.NamespacedName, cluster string, dashboard ray.Dashboard) ServeReport {
	f := p.followers.get(service)[cluster]
	if f == nil || f.currentOrder().Dashboard != dashboard {
		return ServeReport{}
	}
	return f.latest()
}

// Follow replaces a service's orders, which are by cluster.
func (p *Serve) Follow(service types.NamespacedName, orders map[string]ServeOrder) {
	if len(orders) == 0 {
		p.Forget(service)
		return
	}
	p.followers.update(service, func(old clusterFollowers) clusterFollowers {
		next := clusterFollowers{}
		for cluster, f := range old {
			order, wanted := orders[cluster]
			if wanted && f.canTake(order) {
				f.take(order)
				next[cluster] = f
			} else {
				f.stop()
			}
		}
		for cluster, order := range orders {
			if next[cluster] == nil {
				next[cluster] = p.start(service, order)
			}
		}
		return next
	})
}

// Forget ends the polling of all of a service's clusters.
func (p *Serve) Forget(service types.NamespacedName) { p.followers.forget(service) }

func (f *serveFollower) canTake(order ServeOrder) bool {
	current := f.currentOrder()
	return order.Dashboard == current.Dashboard && order.Farewell == current.Farewell
}

func (f *serveFollower) take(order ServeOrder) {
	previous := f.currentOrder()
	f.setOrder(order)
	stirred := order.Steady != previous.Steady || order.ReadyPods != previous.ReadyPods
	if order.Config != previous.Config || (stirred && f.resting.Load()) {
		f.hurry()
	}
}

func (f *serveFollower) hurry() {
	select {
	case f.askNow <- struct{}{}:
	default: // an earlier signal is still waiting
	}
}

func (p *Serve) start(service types.NamespacedName, order ServeOrder) *serveFollower {
	f := &serveFollower{
		follower: newFollower[ServeOrder, ServeReport](p.Waker, service, order),
		askNow:   make(chan struct{}, 1),
	}
	if order.Farewell != "" {
		go p.submitFarewell(f)
		return f
	}
	go p.keepDeployed(f, service.Namespace)
	go p.probe(f)
	return f
}

func (p *Serve) submitFarewell(f *serveFollower) {
	order := f.currentOrder()
	client := measuredClient(p.HTTP, order.Dashboard)

	poll(f.ctx, nil, func() time.Duration {
		if err := client.Submit(f.ctx, order.Farewell); err != nil {
			return farewellInterval
		}
		return finished
	})
}

func (p *Serve) keepDeployed(f *serveFollower, namespace string) {
	first := f.currentOrder()
	client := measuredClient(p.HTTP, first.Dashboard)
	d := &deployer{
		client:  client,
		receipt: first.Receipt,
		code:    codeSupply{code: p.Code, head: client, namespace: namespace},
	}
	defer p.rooms.need(d, namespace, 0)
	failures := 0
	var calm calmSpell

	poll(f.ctx, f.askNow, func() time.Duration {
		order := f.currentOrder()
		d.query.Room = p.rooms.of(namespace)
		report := d.converge(f.ctx, order)
		p.rooms.need(d, namespace, d.listSize)
		if report.Failure == "" {
			failures = 0
		} else {
			failures++
		}

		if failures == 0 || failures >= patience {
			f.publish(func(stored *ServeReport) {
				report.ProxyHealthy = stored.ProxyHealthy
				*stored = report
			}, anyChange)
		}

		rest := time.Duration(d.answerSize) * time.Second / bytesPerSecond
		calm.note(order, report, f.latest().ProxyHealthy)
		f.resting.Store(calm.lasts())
		switch {
		case report.deploying():
			return max(deployingInterval, rest)
		case calm.lasts():
			return max(restingInterval, rest)
		default:
			return max(serveInterval, rest)
		}
	})
}

// calmSpell tells for how long a cluster has served with no change.
type calmSpell struct {
	since  time.Time
	order  ServeOrder
	report ServeReport
}

func (c *calmSpell) note(order ServeOrder, report ServeReport, proxyHealthy *bool) {
	report.ProxyHealthy = proxyHealthy
	if !order.Steady || !report.whole() || order != c.order || anyChange(c.report, report) {
		*c = calmSpell{since: time.Now(), order: order, report: report}
	}
}

func (c *calmSpell) lasts() bool { return time.Since(c.since) >= restAfterCalm }
