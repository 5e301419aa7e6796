package plugin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/spf13/cobra"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	reconnectDelay = 3 * time.Second
	clientScheme   = "ray"
)

// endpoint is one of a head's ports that a session forwards.
type endpoint struct {
	title  string
	scheme string
	port   int32
}

func (a *app) sessionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "session [TYPE/]NAME",
		Short:             "Forward Ray's dashboard, and its client or Serve port, to this machine",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTargets,
	}
	verbose := command.Flags().BoolP("verbose", "v", false, "Print a line for each connection.")

	command.RunE = a.connected(func(ctx context.Context, args []string) error {
		if err := a.requireWithCluster(ctx, args[0], toListPods, toForward); err != nil {
			return err
		}

		connectionLog := io.Discard
		if *verbose {
			connectionLog = a.ErrOut
		}
		return a.runSession(ctx, args[0], connectionLog)
	})
	return command
}

func (a *app) runSession(ctx context.Context, name string, connectionLog io.Writer) error {
	wanted, err := parseTarget(name)
	if err != nil {
		return err
	}
	cluster, err := a.clusterOf(ctx, name)
	if err != nil {
		return err
	}

	opened, err := a.openSession(ctx, name, endpointsFor(wanted.kind, cluster), cluster, connectionLog)
	if err != nil {
		return err
	}

	ended := <-opened.ended
	for ctx.Err() == nil {
		a.say("Reconnecting in %s: %v", reconnectDelay, cmp.Or(ended, errors.New("the connection has ended")))
		select {
		case <-ctx.Done():
		case <-time.After(reconnectDelay):
			ended = a.forwardUntilEnded(ctx, name, connectionLog, opened.ports)
		}
	}
	return nil
}

// openSession forwards the endpoints, the first of which is the dashboard, and says how to use them.
func (a *app) openSession(
	ctx context.Context, name string, endpoints []endpoint, cluster *rayv1.RayCluster, connectionLog io.Writer,
) (*tunnel, error) {
	posture := a.postureOf(ctx, cluster)
	atClient := slices.IndexFunc(endpoints, func(each endpoint) bool { return each.scheme == clientScheme })
	hasClient := atClient >= 0
	relayed := hasClient && a.canRelayWithTLS(ctx, cluster, posture)

	var ports []portPair
	for _, each := range endpoints {
		ports = append(ports, portPair{local: sameOrAnyPort(each.port), remote: each.port})
	}
	if relayed {
		ports[atClient].local = 0 // the relay takes the usual port
	}
	opened, err := a.forward(ctx, cluster, connectionLog, ports)
	if err != nil {
		return nil, err
	}

	offered := slices.Clone(opened.ports)
	if relayed {
		offered[atClient].local, err = a.relayWithTLS(ctx, cluster, opened.ports[atClient])
		if err != nil {
			return nil, err
		}
	}

	for i, each := range endpoints {
		a.print("%s: %s://localhost:%d", each.title, each.scheme, offered[i].local)
	}
	if relayed {
		a.say("The cluster has TLS. This session makes the TLS connection, so Ray's client needs no certificate.")
	}
	if hint := authHint(a.tokenCommandLine(name), &cluster.Spec, posture); hint != "" {
		a.say("%s", hint)
	}
	if hasClient {
		a.say("%s", connectHint(a.versionsOf(ctx, cluster, offered[0].local), offered[atClient].local))
	}
	return opened, nil
}

// forwardUntilEnded looks the cluster up again, since a service may have moved to another one.
func (a *app) forwardUntilEnded(ctx context.Context, name string, connectionLog io.Writer, ports []portPair) error {
	cluster, err := a.clusterOf(ctx, name)
	if err != nil {
		return err
	}
	opened, err := a.forward(ctx, cluster, connectionLog, ports)
	if err != nil {
		return err
	}
	return <-opened.ended
}

func endpointsFor(kind string, cluster *rayv1.RayCluster) []endpoint {
	head := rayspec.Head(&cluster.Spec)
	dashboard := endpoint{title: "Ray Dashboard", scheme: "http", port: head.Port(rayspec.DashboardPort)}
	switch kind {
	case rayv1.KindRayCluster:
		client := endpoint{title: "Ray Interactive Client", scheme: clientScheme, port: head.Port(rayspec.ClientPort)}
		return []endpoint{dashboard, client}
	case rayv1.KindRayService:
		return []endpoint{dashboard, {title: "Ray Serve", scheme: "http", port: desired.ServePort(cluster, head)}}
	}
	return []endpoint{dashboard}
}

// sameOrAnyPort is the port itself if that is free on this machine, and otherwise 0.
func sameOrAnyPort(port int32) int32 {
	listener, err := net.Listen("tcp", onLoopback(port))
	if err != nil {
		return 0
	}
	if err := listener.Close(); err != nil {
		return 0
	}
	return port
}
