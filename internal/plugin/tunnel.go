package plugin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

const loopback = "127.0.0.1"

// portPair is one forwarded port. A local port of 0 asks for any that is free.
type portPair struct{ local, remote int32 }

// tunnel forwards local ports to a head, until its context ends or the connection does.
type tunnel struct {
	ports []portPair
	ended <-chan error
}

// forward opens a tunnel to a cluster's head. A line for each connection goes to log.
func (a *app) forward(ctx context.Context, cluster *rayv1.RayCluster, log io.Writer, ports []portPair) (*tunnel, error) {
	dialer, err := a.headDialer(ctx, cluster)
	if err != nil {
		return nil, err
	}

	var wanted []string
	for _, port := range ports {
		wanted = append(wanted, fmt.Sprintf("%d:%d", port.local, port.remote))
	}
	ready := make(chan struct{})
	forwarder, err := portforward.NewOnAddressesForStreaming(dialer, []string{loopback}, wanted, ctx.Done(), ready, log, log)
	if err != nil {
		return nil, err
	}

	ended := make(chan error, 1)
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case err := <-ended:
		return nil, cmp.Or(err, ctx.Err())
	case <-ready:
	}

	forwarded, err := forwarder.GetPorts()
	if err != nil {
		return nil, err
	}
	opened := &tunnel{ended: ended}
	for _, port := range forwarded {
		opened.ports = append(opened.ports, portPair{local: int32(port.Local), remote: int32(port.Remote)})
	}
	return opened, nil
}

func (a *app) headDialer(ctx context.Context, cluster *rayv1.RayCluster) (httpstream.Dialer, error) {
	heads, err := a.podsOf(ctx, cluster, rayv1.NodeTypeHead)
	if err != nil {
		return nil, err
	}
	if len(heads) == 0 || !podstate.Running(&heads[0]) {
		return nil, fmt.Errorf("%s has no running head: see `%s`", targetOf(cluster), a.suggestDoctor(cluster.Namespace, targetOf(cluster)))
	}
	address := a.podRequest(&heads[0], "portforward").URL()

	transport, upgrader, err := spdy.RoundTripperFor(a.connection)
	if err != nil {
		return nil, err
	}
	overSPDY := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, a.connection)
	if err != nil {
		return nil, err
	}
	return portforward.NewFallbackDialerForStreaming(overWebSocket, overSPDY, lacksWebSockets), nil
}
