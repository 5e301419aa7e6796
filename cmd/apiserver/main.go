// Command apiserver serves Heliostat's HTTP API and web console. It has no identity of its own: each call is made with its caller's token.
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
	"time"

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

func run(ctx context.Context) error {
	address := flag.String("httpPortFlag", ":8888", "The address to serve HTTPS on.")
	certificate := flag.String("tls-cert-file", "", "The certificate to serve, which is reloaded when it changes. Without it one is made at each start.")
	key := flag.String("tls-key-file", "", "That certificate's key.")
	names := flag.String("tls-names", "localhost", "Comma-separated DNS names for the certificate that is made.")
	kubeconfig := flag.String("kubeconfig", "", "Where Kubernetes is. Its credentials are not used. The default is the pod's own cluster.")
	caFile := flag.String("kubernetes-ca-file", "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt", "The CA of the pod's own cluster.")
	origin := flag.String("cors-allow-origin", "", "An origin whose pages may call the API, or *.")
	metrics := flag.Bool("collectMetricsFlag", true, "Serve /metrics.")
	flag.Bool("enable-api-server-v2", true, "No effect: those routes are always served.")
	for _, name := range []string{"rpcPortFlag", "grpc_timeout", "logFilePath", "localSwaggerPath"} {
		flag.String(name, "", "No effect.")
	}
	flag.Parse()

	connection, err := findKubernetes(*kubeconfig, *caFile)
	if err != nil {
		return err
	}
	callers, err := apiserver.BearerTokens(connection)
	if err != nil {
		return err
	}
	handler, err := apiserver.New(apiserver.Options{Kubernetes: connection, Callers: callers, AllowOrigin: *origin, Metrics: *metrics})
	if err != nil {
		return err
	}
	config, err := serving(ctx, *certificate, *key, strings.Split(*names, ","))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", *address)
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
		return nil, errors.New("this is no pod: say where Kubernetes is with --kubeconfig")
	}
	return &rest.Config{Host: "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT")), TLSClientConfig: rest.TLSClientConfig{CAFile: caFile}}, nil
}

func serving(ctx context.Context, certificate, key string, names []string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	if certificate != "" {
		watcher, err := certwatcher.New(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
		}
		go func() { _ = watcher.Start(ctx) }()
		config.GetCertificate = watcher.GetCertificate
		return config, nil
	}
	authority, err := pki.NewAuthority("apiserver", nil, time.Now())
	if err != nil {
		return nil, err
	}
	files, err := authority.Issue(pki.Names{DNS: names, IPs: []string{"127.0.0.1"}}, 5*365*24*time.Hour, time.Now())
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(files[pki.CertificateFile], files[pki.KeyFile])
	config.Certificates = []tls.Certificate{pair}
	return config, err
}
