// Command recorder keeps the history of Ray clusters and jobs, and serves it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	clientconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/heliostat/heliostat/internal/historyserver"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/recorder"
	"github.com/heliostat/heliostat/internal/version"
)

const (
	requestsPerSecond = 100
	requestBurst      = 200
)

func main() {
	handler := slog.NewJSONHandler(os.Stdout, nil)
	slog.SetDefault(slog.New(handler))
	runtimelog.SetLogger(logr.FromSlogHandler(handler))
	klog.SetSlogLogger(slog.Default())

	var s settings
	s.addFlags(flag.CommandLine)
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, &s); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "heliostat:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s *settings) error {
	if err := s.check(); err != nil {
		return err
	}
	connection, err := clientconfig.GetConfig()
	if err != nil {
		return err
	}
	connection.QPS = requestsPerSecond
	connection.Burst = requestBurst
	connection.UserAgent = "heliostat-recorder/" + version.Version
	slog.Info("Starting Heliostat's recorder", "version", version.Version)

	// The probes are answered first, since reading many summaries from a cloud takes a while.
	parts, ctx := errgroup.WithContext(ctx)
	probes := &probes{}
	parts.Go(func() error { return probes.serve(ctx, s.metricsAddress) })
	parts.Go(func() error { return record(ctx, s, connection, probes) })
	return parts.Wait()
}

// record keeps the history and serves it, until the context ends.
func record(ctx context.Context, s *settings, connection *rest.Config, probes *probes) error {
	store, err := historystore.OpenURL(ctx, s.storage)
	if err != nil {
		return fmt.Errorf("--storage: %w", err)
	}
	core, err := kubernetes.NewForConfig(connection)
	if err != nil {
		return err
	}
	listener, err := listenWithTLS(s.address, s.serviceName())
	if err != nil {
		return err
	}
	tickets := historyserver.NewTickets(core, s.serviceName())
	options := recorder.Options{
		Store:         store,
		Budgets:       s.budgets(),
		MaxAge:        s.limits().MaxAge,
		Namespaces:    s.namespaces(),
		ClusterDomain: os.Getenv("CLUSTER_DOMAIN"),
		Metrics:       runtimemetrics.Registry,
	}

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return recorder.Run(ctx, connection, options) })
	parts.Go(func() error { return serve(ctx, listener, historyserver.New(store, tickets)) })
	parts.Go(func() error {
		tickets.Run(ctx, store.Namespaces)
		return nil
	})
	parts.Go(func() error {
		recorder.KeepExpiring(ctx, store, s.limits(), runtimemetrics.Registry)
		return nil
	})
	probes.isReady.Store(true)
	return parts.Wait()
}
