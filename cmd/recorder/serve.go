package main

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/types"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/heliostat/heliostat/internal/pki"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
)

// probes serves /healthz, /readyz and /metrics.
type probes struct{ isReady atomic.Bool }

func (p *probes) serve(ctx context.Context, address string) error {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(runtimemetrics.Registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !p.isReady.Load() {
			http.Error(w, "the history is being read", http.StatusServiceUnavailable)
		}
	})

	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return serve(ctx, listener, routes)
}

// listenWithTLS makes a certificate of its own. Its one client is Kubernetes' proxy, which checks none.
func listenWithTLS(address string, service types.NamespacedName) (net.Listener, error) {
	pair, err := pki.OwnCertificate("recorder", []string{service.Name + "." + service.Namespace + ".svc"})
	if err != nil {
		return nil, err
	}
	return tls.Listen("tcp", address, &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}})
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
