package raypoll

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	settledInterval = 2 * time.Second
	probeTimeout    = 3 * time.Second
	// patience is how many questions in a row must go unanswered before it counts.
	patience = 3
)

// ServeOrder says what one cluster's Serve is to run.
type ServeOrder struct {
	ray.Dashboard
	// ProxyURL leads to the head's Serve proxy. It is empty if that is not to be probed.
	ProxyURL string
	// Config is sent unless Serve runs it. Fallback takes its place if it is empty, or if Ray rejects it.
	Config, Fallback string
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
	// Receipt ties what was last sent to what Serve then showed.
	Receipt       string
	Applications  map[string]ray.Application
	Capacity      *float64
	ProxyLocation string
	// Found is a config of what Serve runs, if the order had none.
	Found string
	// ProxyHealthy is nil until a probe has decided.
	ProxyHealthy *bool
}

// About reports whether the report is an answer to an order for that config.
func (r ServeReport) About(config string) bool { return r.For == desired.Digest(config) }

// Runs reports whether Serve had accepted a config before it gave the statuses in the report.
func (r ServeReport) Runs(config string) bool {
	return r.About(config) && r.Failure == "" && r.Rejection == ""
}

// Serve keeps the clusters of RayServices on their configs, each on its own.
type Serve struct {
	Waker
	HTTP *http.Client

	mutex     sync.Mutex
	followers map[types.NamespacedName]map[string]*serveFollower
}

type serveFollower struct {
	order   ServeOrder
	report  ServeReport
	changed chan struct{}
	cancel  context.CancelFunc
}

// Latest is the last report of one of a service's clusters. It is empty unless that dashboard is the one being polled.
func (p *Serve) Latest(service types.NamespacedName, cluster string, dashboard ray.Dashboard) ServeReport {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	f := p.followers[service][cluster]
	if f == nil || f.order.Dashboard != dashboard {
		return ServeReport{}
	}
	return f.report
}

// Forget ends the polling of all of a service's clusters.
func (p *Serve) Forget(service types.NamespacedName) { p.Follow(service, nil) }

// Follow replaces a service's orders, which are by cluster.
func (p *Serve) Follow(service types.NamespacedName, orders map[string]ServeOrder) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	kept := map[string]*serveFollower{}
	for cluster, f := range p.followers[service] {
		if order, wanted := orders[cluster]; wanted && order.Dashboard == f.order.Dashboard && order.Farewell == f.order.Farewell {
			kept[cluster] = f
		} else {
			f.cancel()
		}
	}
	for cluster, order := range orders {
		f := kept[cluster]
		if f == nil {
			ctx, cancel := context.WithCancel(p.Context)
			f = &serveFollower{changed: make(chan struct{}, 1), cancel: cancel, order: order}
			kept[cluster] = f
			if order.Farewell != "" {
				go p.submitFarewell(ctx, order)
			} else {
				go p.keepDeployed(ctx, service, f)
				go p.probe(ctx, service, f)
			}
		}
		// One goroutine sends all configs, so that an earlier one cannot overtake a later.
		if order.Config != f.order.Config && len(f.changed) == 0 {
			f.changed <- struct{}{}
		}
		f.order = order
	}
	if p.followers == nil {
		p.followers = map[types.NamespacedName]map[string]*serveFollower{}
	}
	if p.followers[service] = kept; len(kept) == 0 {
		delete(p.followers, service)
	}
}

func (p *Serve) submitFarewell(ctx context.Context, order ServeOrder) {
	_ = wait.PollUntilContextCancel(ctx, settledInterval, true, func(ctx context.Context) (bool, error) {
		return ray.Client{HTTP: p.HTTP, Dashboard: order.Dashboard}.Submit(ctx, order.Farewell) == nil, nil
	})
}

func (p *Serve) orderOf(f *serveFollower) ServeOrder {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return f.order
}

func (p *Serve) publish(service types.NamespacedName, f *serveFollower, edit func(*ServeReport)) {
	p.mutex.Lock()
	before := f.report
	edit(&f.report)
	changed := !reflect.DeepEqual(before, f.report)
	p.mutex.Unlock()
	if changed {
		p.Wake(service)
	}
}

func (p *Serve) keepDeployed(ctx context.Context, service types.NamespacedName, f *serveFollower) {
	first := p.orderOf(f)
	d := &deployer{Client: ray.Client{HTTP: p.HTTP, Dashboard: first.Dashboard}, receipt: first.Receipt}
	for failures := 0; ; {
		report := d.converge(ctx, p.orderOf(f))
		if ctx.Err() != nil {
			return
		}
		if failures++; report.Failure == "" {
			failures = 0
		}
		if failures == 0 || failures >= patience {
			p.publish(service, f, func(stored *ServeReport) {
				report.ProxyHealthy = stored.ProxyHealthy
				*stored = report
			})
		}
		interval := settledInterval
		for _, app := range report.Applications {
			if app.Status == "DEPLOYING" {
				interval = pollInterval / 2
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-f.changed:
		case <-time.After(interval):
		}
	}
}

// probe acts at once on an answer or a refused connection, and on silence only if it lasts.
func (p *Serve) probe(ctx context.Context, service types.NamespacedName, f *serveFollower) {
	for silences := 0; ; {
		if url := p.orderOf(f).ProxyURL; url != "" {
			err := ray.Client{HTTP: p.HTTP, Dashboard: ray.Dashboard{URL: url}}.ProbeProxy(ctx, probeTimeout)
			if silences++; !errors.Is(err, context.DeadlineExceeded) {
				silences = 0
			}
			if ctx.Err() == nil && (silences == 0 || silences >= patience) {
				p.publish(service, f, func(report *ServeReport) { report.ProxyHealthy = new(err == nil) })
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}

// deployer brings one Serve in line with its orders.
type deployer struct {
	ray.Client
	receipt string
	// rejections has Ray's reason for each config that it has refused since the order was for rejectedFor.
	rejections  map[string]string
	rejectedFor string
}

func (d *deployer) converge(ctx context.Context, order ServeOrder) ServeReport {
	report := ServeReport{For: desired.Digest(order.Config)}
	if d.rejectedFor != report.For {
		d.rejectedFor, d.rejections = report.For, map[string]string{}
	}
	state, err := d.ServeState(ctx, ray.Declarative)
	if err != nil {
		return ServeReport{For: report.For, Failure: err.Error()}
	}
	for _, config := range []string{order.Config, order.Fallback} {
		if config == "" || d.rejections[config] != "" {
			continue
		}
		if state, err = d.ensure(ctx, config, state); ray.BadRequest(err) {
			d.rejections[config] = err.Error()
			continue
		} else if err != nil {
			report.Failure = err.Error()
		}
		break
	}
	report.Rejection, report.Receipt = d.rejections[order.Config], d.receipt
	report.Applications, report.Capacity, report.ProxyLocation = state.Statuses(), state.Capacity, state.ProxyLocation
	if order.Config == "" && order.Fallback == "" {
		report.Found = state.Config()
	}
	return report
}

// fingerprint changes when Serve loses its config, or is given another.
func fingerprint(state *ray.ServeState) string {
	return desired.Digest([]any{state.Configs(), state.Capacity})
}

// ensure sends a config unless Serve runs it, since sending restarts a build in progress. It returns the latest state.
func (d *deployer) ensure(ctx context.Context, config string, state *ray.ServeState) (*ray.ServeState, error) {
	receipt := func() string { return desired.Digest(config) + "/" + fingerprint(state) }
	if d.receipt != receipt() && (d.receipt != "" || !state.Shows(config)) {
		if err := d.Deploy(ctx, config); err != nil {
			return state, err
		}
		after, err := d.ServeState(ctx, ray.Declarative)
		if err != nil {
			return state, err
		}
		state = after
	}
	d.receipt = receipt()
	return state, nil
}
