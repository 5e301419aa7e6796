// Command apiserver serves Heliostat's HTTP and gRPC APIs, and its web console.
// It has no identity of its own: each call is made with its caller's token, unless the plain listener is turned on.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/heliostat/heliostat/internal/apiserver"
	"github.com/heliostat/heliostat/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "heliostat:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	s := parseFlags()
	startLog(s.logFile)

	connection, err := findKubernetes(s.kubeconfig, s.caFile)
	if err != nil {
		return err
	}
	options := apiserver.Options{
		Kubernetes:  connection,
		AllowOrigin: s.allowOrigin,
		Metrics:     s.metrics,
		CallTimeout: s.timeout(),
	}

	secure, err := listenWithTLS(ctx, s, options)
	if err != nil {
		return err
	}
	plain, err := listenPlainly(s, options)
	if err != nil {
		return err
	}
	return serve(ctx, append(secure, plain...))
}

func serve(ctx context.Context, listeners []listener) error {
	if len(listeners) == 0 {
		return errors.New("there is nothing to serve: give --httpPortFlag an address")
	}

	group, ctx := errgroup.WithContext(ctx)
	for _, l := range listeners {
		slog.Info("Starting Heliostat's API server", "version", version.Version, "address", l.Addr().String(), "flag", l.flag)
		group.Go(func() error { return apiserver.Serve(ctx, l, l.handler) })
	}
	return group.Wait()
}

// startLog goes on without a file that cannot be written, as on a read-only root.
func startLog(path string) {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stdout, nil)))
	if path == "" {
		return
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		slog.Warn("--logFilePath cannot be written", "error", err.Error())
		return
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(io.MultiWriter(os.Stdout, file), nil)))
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
