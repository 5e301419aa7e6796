// Command apiserver serves Heliostat's HTTP API and web console.
// It has no identity of its own: each call is made with its caller's token.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"github.com/heliostat/heliostat/internal/apiserver"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/version"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stdout, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "heliostat:", err)
		os.Exit(1)
	}
}

type settings struct {
	address         string
	certificateFile string
	keyFile         string
	tlsNames        string
	kubeconfig      string
	caFile          string
	allowOrigin     string
	metrics         bool
}

func parseFlags() settings {
	var s settings
	flag.StringVar(&s.address, "httpPortFlag", ":8888", "The address to serve HTTPS on.")
	flag.StringVar(&s.certificateFile, "tls-cert-file", "",
		"The certificate to serve, which is reloaded when it changes. Without it one is made at each start.")
	flag.StringVar(&s.keyFile, "tls-key-file", "", "That certificate's key.")
	flag.StringVar(&s.tlsNames, "tls-names", "localhost", "Comma-separated DNS names for the certificate that is made.")
	flag.StringVar(&s.kubeconfig, "kubeconfig", "",
		"Where Kubernetes is. Its credentials are not used. The default is the pod's own cluster.")
	flag.StringVar(&s.caFile, "kubernetes-ca-file", "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
		"The CA of the pod's own cluster.")
	flag.StringVar(&s.allowOrigin, "cors-allow-origin", "", "An origin whose pages may call the API, or *.")
	flag.BoolVar(&s.metrics, "collectMetricsFlag", true, "Serve /metrics.")

	// KubeRay's API server has these flags, so existing installs may pass them.
	flag.Bool("enable-api-server-v2", true, "No effect: those routes are always served.")
	for _, name := range []string{"rpcPortFlag", "grpc_timeout", "logFilePath", "localSwaggerPath"} {
		flag.String(name, "", "No effect.")
	}

	flag.Parse()
	return s
}

func run(ctx context.Context) error {
	s := parseFlags()

	connection, err := findKubernetes(s.kubeconfig, s.caFile)
	if err != nil {
		return err
	}
	callers, err := apiserver.BearerTokens(connection)
	if err != nil {
		return err
	}
	handler, err := apiserver.New(apiserver.Options{
		Kubernetes:  connection,
		Callers:     callers,
		AllowOrigin: s.allowOrigin,
		Metrics:     s.metrics,
	})
	if err != nil {
		return err
	}

	config, err := tlsConfig(ctx, s)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return err
	}

	slog.Info("Starting Heliostat's API server", "version", version.Version, "address", listener.Addr().String())
	return apiserver.Serve(ctx, tls.NewListener(listener, config), handler)
}

func findKubernetes(kubeconfig, caFile string) (*rest.Config, error) {
	if kubeconfig != "" {
		return clientcmd.BuildConfigFromFlags("", kubeconfig)
	}

	host := os.Getenv("KUBERNETES_SERVICE_HOST")
	if host == "" {
		return nil, errors.New("the API server is not running in a pod: say where Kubernetes is with --kubeconfig")
	}
	return &rest.Config{
		Host:            "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT")),
		TLSClientConfig: rest.TLSClientConfig{CAFile: caFile},
	}, nil
}

// tlsConfig serves the certificate that the flags name, or else one that is made now.
func tlsConfig(ctx context.Context, s settings) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	if s.certificateFile == "" {
		pair, err := pki.OwnCertificate("apiserver", strings.Split(s.tlsNames, ","))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
		return config, nil
	}

	watcher, err := certwatcher.New(s.certificateFile, s.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
	}
	go func() { _ = watcher.Start(ctx) }()
	config.GetCertificate = watcher.GetCertificate
	return config, nil
}
