package plugin

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/tlsrelay"
)

// canRelayWithTLS is false for a cluster without TLS. For one with TLS, it says why the client is on its own.
func (a *app) canRelayWithTLS(ctx context.Context, cluster *rayv1.RayCluster, posture rayspec.Posture) bool {
	const cure = "Ray's client needs RAY_USE_TLS=1, RAY_TLS_SERVER_CERT, RAY_TLS_SERVER_KEY and RAY_TLS_CA_CERT"
	if posture.TLS == "" {
		if own, _ := rayspec.Head(&cluster.Spec).Env(rayspec.EnvUseTLS); rayspec.Truthy(own.Value) {
			a.say("The cluster has a TLS set-up of its own, so %s.", cure)
		}
		return false
	}

	if _, err := a.clientTLS(ctx, cluster); err != nil {
		a.say("Warning: %s, because %v", cure, err)
		return false
	}
	return true
}

// clientTLS reads the workers' certificate, which is also for clients, or else the head's own. The key stays in memory.
func (a *app) clientTLS(ctx context.Context, cluster *rayv1.RayCluster) (*tls.Config, error) {
	secret := &corev1.Secret{}
	builder := desired.Builder{Cluster: cluster, Config: defaultSettings}
	key := client.ObjectKey{Namespace: cluster.Namespace, Name: builder.RoleSecretName(rayv1.NodeTypeWorker)}
	err := a.client.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		if head := a.headOf(ctx, cluster); head != nil && desired.MountedSecret(head) != "" {
			key.Name = desired.MountedSecret(head)
			err = a.client.Get(ctx, key, secret)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the cluster's certificate cannot be read: %w", err)
	}

	config, err := tlsrelay.ClientConfig(secret.Data)
	if err != nil {
		return nil, fmt.Errorf("the certificate in Secret %s cannot be used: %w", key.Name, err)
	}
	return config, nil
}

// relayWithTLS listens for Ray's client, and makes its TLS connections to a tunnel. It returns the port that it took.
func (a *app) relayWithTLS(ctx context.Context, cluster *rayv1.RayCluster, tunnelled portPair) (int32, error) {
	listener, err := net.Listen("tcp", onLoopback(sameOrAnyPort(tunnelled.remote)))
	if err != nil {
		return 0, err
	}

	relay := tlsrelay.Relay{
		Server: onLoopback(tunnelled.local),
		Config: func(ctx context.Context) (*tls.Config, error) { return a.clientTLS(ctx, cluster) },
		Report: func(err error) { a.say("Ray's client was not connected: %v", err) },
	}
	go relay.Serve(ctx, listener)
	return int32(listener.Addr().(*net.TCPAddr).Port), nil
}

func onLoopback(port int32) string { return fmt.Sprintf("%s:%d", loopback, port) }
