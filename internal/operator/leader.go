package operator

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/fence"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// leaseRetry is how often the leader renews the lease, and how soon a standby notices that it was released.
	leaseRetry = 500 * time.Millisecond
	// renewDeadline is how long the leader tries to renew the lease before it gives up.
	renewDeadline = 10 * time.Second
)

// routes are all the ways by which the controllers can write.
type routes struct {
	apiServer *rest.Config
	pods      http.RoundTripper
}

// behind gives the same routes, which write only while a fence is open.
func (r routes) behind(f *fence.Fence) routes {
	apiServer := rest.CopyConfig(r.apiServer)
	apiServer.Wrap(f.Kubernetes)
	if apiServer.Dial == nil {
		clientGoDefault := &net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}
		apiServer.Dial = clientGoDefault.DialContext
	}
	apiServer.Dial = f.Dial(apiServer.Dial)

	pods := r.pods
	if sockets, hasSockets := pods.(*http.Transport); hasSockets {
		sockets = sockets.Clone()
		// A probe can watch only the connection that the transport holds, which is the outermost.
		sockets.DialContext = ray.Watched(f.Dial(sockets.DialContext))
		pods = sockets
	}
	return routes{apiServer: apiServer, pods: f.Ray(pods)}
}

// newLock reaches the lease on a connection of its own, which no fence stands in.
func newLock(connection *rest.Config, mgr manager.Manager, cfg *config.Config) (resourcelock.Interface, error) {
	return leaderelection.NewResourceLock(rest.CopyConfig(connection), mgr, leaderelection.Options{
		LeaderElection:          true,
		LeaderElectionID:        config.LeaseName,
		LeaderElectionNamespace: cfg.LeaderElectionNamespace,
		RenewDeadline:           renewDeadline,
	})
}

// runUntilLost runs the manager, and does not wait for it to stop if the lease is lost: it has nothing left to finish.
func runUntilLost(ctx context.Context, mgr manager.Manager, f *fence.Fence) error {
	// After a loss, the manager's own elector stops it. A second stop would race with that inside controller-runtime.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, stop)
	defer detach()
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(running) }()

	select {
	case err := <-stopped:
		return err
	case <-f.Closed():
	}
	if err := f.Err(); errors.Is(err, fence.ErrLost) {
		return err
	}
	return <-stopped
}
