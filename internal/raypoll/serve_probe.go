package raypoll

import (
	"context"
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

// probe reports success at once, and failure only if it lasts, since the head may be the Service's only endpoint.
func (p *Serve) probe(f *serveFollower) {
	failures := 0

	poll(f.ctx, nil, func() time.Duration {
		order := f.currentOrder()
		if order.ProxyURL == "" {
			return probeInterval
		}

		began := time.Now()
		connection, err := measuredClient(p.HTTP, ray.Dashboard{URL: order.ProxyURL}).ProbeProxy(f.ctx, probeTimeout)
		if ray.StoppedOnTheWay(err) {
			return probeInterval
		}
		switch {
		case err == nil:
			failures = 0
		case time.Since(began) >= probeSilence:
			failures += 2
		default:
			failures++
		}

		if failures == 0 || failures >= patience {
			f.publishProxyHealth(err == nil)
		}
		if connection != nil {
			if err == nil && !order.InMesh {
				awaitEnd(f.ctx, connection)
			}
			_ = connection.Close() // the next probe must show that the proxy still accepts new ones
		}
		return max(probeInterval-time.Since(began), 0)
	})
}

// publishProxyHealth also has Serve asked about a change, since a proxy seldom fails or returns alone.
func (f *serveFollower) publishProxyHealth(healthy bool) {
	before := f.latest().ProxyHealthy
	f.publish(func(stored *ServeReport) { stored.ProxyHealthy = &healthy }, anyChange)
	if before != nil && *before != healthy && f.resting.Load() {
		f.hurry()
	}
}

// awaitEnd waits until a connection ends, or the next probe is due.
func awaitEnd(ctx context.Context, connection *ray.Connection) {
	select {
	case <-ctx.Done():
	case <-connection.Ended():
	case <-time.After(watchedProbeInterval):
	}
}
