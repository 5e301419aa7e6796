package plugin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const reconnectDelay = 3 * time.Second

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

	endpoints := endpointsFor(wanted.kind, cluster)
	var ports []portPair
	for _, each := range endpoints {
		ports = append(ports, portPair{local: sameOrAnyPort(each.port), remote: each.port})
	}
	opened, err := a.forward(ctx, cluster, connectionLog, ports)
	if err != nil {
		return err
	}

	for i, each := range endpoints {
		a.print("%s: %s://localhost:%d", each.title, each.scheme, opened.ports[i].local)
	}
	if hint := authHint(name, &cluster.Spec); hint != "" {
		a.say("%s", hint)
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

// authHint says what Ray's client needs in its environment, or is empty if it needs nothing that is known here.
func authHint(name string, spec *rayv1.RayClusterSpec) string {
	if rayspec.TokenAuth(spec) {
		return "The cluster demands a token: export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$(kubectl ray get token " + name + ")"
	}
	if rayspec.EffectiveVersion(spec).Lacks(rayspec.TokenByDefault) {
		return ""
	}

	const cure = "a client of Ray 2.61 or later needs: export RAY_AUTH_MODE=disabled"
	if rayspec.SurelyHasNoToken(rayspec.Head(spec).RayContainer()) {
		return "The cluster has no token, so " + cure
	}
	return "Unless you gave the cluster a token yourself, " + cure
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
		return []endpoint{dashboard, {title: "Ray Interactive Client", scheme: "ray", port: head.Port(rayspec.ClientPort)}}
	case rayv1.KindRayService:
		return []endpoint{dashboard, {title: "Ray Serve", scheme: "http", port: desired.ServePort(cluster, head)}}
	}
	return []endpoint{dashboard}
}

// sameOrAnyPort is the port itself if that is free on this machine, and otherwise 0.
func sameOrAnyPort(port int32) int32 {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(int(port))))
	if err != nil {
		return 0
	}
	if err := listener.Close(); err != nil {
		return 0
	}
	return port
}
