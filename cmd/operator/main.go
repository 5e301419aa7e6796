// Command operator runs Ray on Kubernetes.
package main

import (
	"flag"
	"fmt"
	"os"

	"k8s.io/klog/v2"
	clientconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/operator"
	"github.com/heliostat/heliostat/internal/version"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "heliostat:", err)
		os.Exit(1)
	}
}

func run() error {
	var logging zap.Options
	logging.BindFlags(flag.CommandLine)
	cfg, err := config.Load(flag.CommandLine, os.Args[1:], os.Getenv)
	if err != nil {
		return err
	}
	cfg.Nameservers = config.ReadNameservers("/etc/resolv.conf")
	tuneMemory(cfg)

	logger := newLogger(cfg, logging)
	log.SetLogger(logger)
	klog.SetLogger(logger)

	connection, err := clientconfig.GetConfig()
	if err != nil {
		return err
	}
	logger.Info("Starting Heliostat",
		"version", version.Version, "namespaces", cfg.Namespaces(), "gates", cfg.Gates.String())
	return operator.Run(signals.SetupSignalHandler(), connection, cfg)
}
