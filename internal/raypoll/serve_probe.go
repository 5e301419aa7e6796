package raypoll

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/heliostat/heliostat/internal/ray"
)

// A proxy that exits closes its connections. So the connection of a good probe is kept open, and its end calls for the
// next probe at once. That leaves the regular probes only a proxy that hangs to find, and they can be fewer.

const (
	probeInterval = time.Second
	// watchedProbeInterval applies while a connection to a healthy proxy is open.
	watchedProbeInterval = 4 * time.Second
	probeTimeout         = 4 * time.Second
	// A probe that fails after this long counts as two failures, so a proxy that hangs is out within 12 s.
	probeSilence = 3 * time.Second
)

// proxyWatch is what one goroutine remembers of its proxy between probes.
type proxyWatch struct {
	failures int
	// drops counts the good probes in a row whose connection the proxy has closed. Only the first calls for a probe
	// at once, since a proxy may be set to close every one.
	drops int
}

// probe reports success at once, and failure only if it is certain or lasts, since the head may be the Service's only
// endpoint.
func (p *Serve) probe(f *serveFollower) {
	var watch proxyWatch

	poll(f.ctx, nil, func() time.Duration {
		order := f.currentOrder()
		if order.ProxyURL == "" {
			return probeInterval
		}

		began := time.Now()
		connection, err := measuredClient(p.HTTP, ray.Dashboard{URL: order.ProxyURL}).ProbeProxy(f.ctx, probeTimeout)
		if connection != nil {
			defer connection.Close() // the next probe must show that the proxy still accepts new ones
		}
		if ray.StoppedOnTheWay(err) {
			return probeInterval
		}
		watch.count(err, time.Since(began))
		if watch.failures == 0 || watch.failures >= patience {
			f.publishProxyHealth(err == nil)
		}

		if err == nil && connection != nil && !order.InMesh {
			watch.hold(f.ctx, connection)
			if watch.drops == 1 {
				return 0
			}
		}
		return max(probeInterval-time.Since(began), 0)
	})
}

func (w *proxyWatch) count(err error, took time.Duration) {
	nobodyListens := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET)
	switch {
	case err == nil:
		w.failures = 0
	case nobodyListens && w.drops > 0:
		w.failures += patience // the proxy has exited
	case took >= probeSilence:
		w.failures += 2
	default:
		w.failures++
	}
}

// hold waits until a connection ends, or the next probe is due.
func (w *proxyWatch) hold(ctx context.Context, connection *ray.Connection) {
	select {
	case <-ctx.Done():
	case <-connection.Ended():
		w.drops++
	case <-time.After(watchedProbeInterval):
		w.drops = 0
	}
}

// publishProxyHealth also has Serve asked about a change, since a proxy seldom fails or returns alone.
func (f *serveFollower) publishProxyHealth(healthy bool) {
	before := f.latest().ProxyHealthy
	f.publish(func(stored *ServeReport) { stored.ProxyHealthy = &healthy }, anyChange)
	if before != nil && *before != healthy && f.resting.Load() {
		f.hurry()
	}
}
