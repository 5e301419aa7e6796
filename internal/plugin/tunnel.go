package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const reconnectDelay = 3 * time.Second

// tunnel forwards local ports to a head, until its context ends or the connection does.
type tunnel struct {
	ports []portforward.ForwardedPort
	ended chan error
}

func shouldFallBack(err error) bool {
	return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
}

// forward takes ports as LOCAL:REMOTE, where a LOCAL of 0 is any that is free.
func (a *app) forward(ctx context.Context, cluster *rayv1.RayCluster, chatter io.Writer, ports ...string) (*tunnel, error) {
	heads, err := a.podsOf(ctx, cluster, rayv1.NodeTypeHead)
	if err != nil {
		return nil, err
	}
	if len(heads) == 0 || heads[0].Status.Phase != corev1.PodRunning {
		return nil, fmt.Errorf("%s has no running head: see `kubectl ray doctor %[1]s`", targetOf(cluster))
	}
	address := a.core.RESTClient().Post().Namespace(cluster.Namespace).Resource("pods").Name(heads[0].Name).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(a.connection)
	if err != nil {
		return nil, err
	}
	modern, err := portforward.NewSPDYOverWebsocketDialer(address, a.connection)
	if err != nil {
		return nil, err
	}
	dialer := portforward.NewFallbackDialer(modern, spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, address), shouldFallBack)
	ready, t := make(chan struct{}), &tunnel{ended: make(chan error, 1)}
	forwarder, err := portforward.NewOnAddresses(dialer, []string{"127.0.0.1"}, ports, ctx.Done(), ready, chatter, chatter)
	if err != nil {
		return nil, err
	}
	go func() { t.ended <- forwarder.ForwardPorts() }()
	select {
	case err := <-t.ended:
		return nil, cmp.Or(err, ctx.Err())
	case <-ready:
		t.ports, err = forwarder.GetPorts()
		return t, err
	}
}

// localPort is the port itself if that is free here, and otherwise 0.
func localPort(port int32) int32 {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil || listener.Close() != nil {
		return 0
	}
	return port
}

func (a *app) sessionCommand() *cobra.Command {
	var verbose bool
	command := &cobra.Command{Use: "session [TYPE/]NAME", Short: "Forward Ray's dashboard, and its client or Serve port, to this machine", Args: cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE: a.connected(func(ctx context.Context, args []string) error {
			chatter := io.Discard
			if verbose {
				chatter = a.ErrOut
			}
			return a.session(ctx, args[0], chatter)
		})}
	command.Flags().BoolVarP(&verbose, "verbose", "v", false, "Tell of each connection.")
	return command
}

func (a *app) session(ctx context.Context, name string, chatter io.Writer) error {
	cluster, err := a.clusterOf(ctx, name)
	if err != nil {
		return err
	}
	head := rayspec.Head(&cluster.Spec)
	labels, remote := []string{"Ray Dashboard: http"}, []int32{head.Port(rayspec.DashboardPort)}
	switch t, _ := parseTarget(name); t.kind {
	case rayv1.KindRayCluster:
		labels, remote = append(labels, "Ray Interactive Client: ray"), append(remote, head.Port(rayspec.ClientPort))
	case rayv1.KindRayService:
		labels, remote = append(labels, "Ray Serve: http"), append(remote, desired.ServePort(head))
	}
	var ports []string
	for _, port := range remote {
		ports = append(ports, fmt.Sprintf("%d:%d", localPort(port), port))
	}
	t, err := a.forward(ctx, cluster, chatter, ports...)
	if err != nil {
		return err
	}
	for i, port := range t.ports {
		ports[i] = fmt.Sprintf("%d:%d", port.Local, port.Remote)
		a.print("%s://localhost:%d", labels[i], port.Local)
	}
	if rayspec.TokenAuth(&cluster.Spec) {
		a.say("It demands a token: export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$(kubectl ray get token %s)", name)
	}
	for err = <-t.ended; ctx.Err() == nil; {
		a.say("Reconnecting in %s: %v", reconnectDelay, cmp.Or(err, errors.New("the connection has ended")))
		select {
		case <-ctx.Done():
		case <-time.After(reconnectDelay):
		}
		// A service may have moved to another cluster meanwhile.
		if cluster, err = a.clusterOf(ctx, name); err == nil {
			if t, err = a.forward(ctx, cluster, chatter, ports...); err == nil {
				err = <-t.ended
			}
		}
	}
	return nil
}
