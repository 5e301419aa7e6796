// Package config reads the operator's flags, config file and environment, once, at start.
package config

import (
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// LeaseName is KubeRay's, so that the two operators never act at once during a swap.
const LeaseName = "ray-operator-leader"

// Config is every setting of the operator.
type Config struct {
	File
	Environment
	Gates Gates
	// Nameservers are the DNS servers of the operator's own pod, and so of Ray's.
	Nameservers []netip.Addr
}

// File holds the settings that the config file can give. Most have a flag too.
type File struct {
	MetricsAddr             string  `json:"metricsAddr"`
	ProbeAddr               string  `json:"probeAddr"`
	PprofAddr               string  `json:"pprofAddr"`
	EnableLeaderElection    bool    `json:"enableLeaderElection"`
	LeaderElectionNamespace string  `json:"leaderElectionNamespace"`
	WatchNamespace          string  `json:"watchNamespace"`
	ReconcileConcurrency    int     `json:"reconcileConcurrency"`
	QPS                     float64 `json:"qps"`
	Burst                   int     `json:"burst"`
	BatchScheduler          string  `json:"batchScheduler"`
	EnableBatchScheduler    bool    `json:"enableBatchScheduler"`
	UseKubernetesProxy      bool    `json:"useKubernetesProxy"`
	EnableMetrics           bool    `json:"enableMetrics"`
	RequireTLS              bool    `json:"requireTLS"`
	DisableDemandPolling    bool    `json:"disableDemandPolling"`
	History                 bool    `json:"history"`
	LogFile                 string  `json:"logFile"`
	LogStdoutEncoder        string  `json:"logStdoutEncoder"`
	LogFileEncoder          string  `json:"logFileEncoder"`

	HeadSidecarContainers        []corev1.Container `json:"headSidecarContainers"`
	WorkerSidecarContainers      []corev1.Container `json:"workerSidecarContainers"`
	DefaultContainerEnvs         []corev1.EnvVar    `json:"defaultContainerEnvs"`
	DefaultPodLabels             map[string]string  `json:"defaultPodLabels"`
	DefaultPodAnnotations        map[string]string  `json:"defaultPodAnnotations"`
	DeleteRayJobAfterJobFinishes bool               `json:"deleteRayJobAfterJobFinishes"`
}

// Default is the configuration with no flag, file or variable set.
func Default() *Config {
	return &Config{
		File: File{
			MetricsAddr:          ":8080",
			ProbeAddr:            ":8082",
			EnableLeaderElection: true,
			// Each reconcile bounds its own requests in flight, and the API server has its own fair
			// queues, so the rate limit is only a backstop.
			ReconcileConcurrency: 16,
			QPS:                  1000,
			Burst:                2000,
			LogStdoutEncoder:     "json",
			LogFileEncoder:       "json",
		},
		Environment: readEnvironment(func(string) string { return "" }),
		Gates:       Gates{},
	}
}

// Load adds the operator's flags to flags, parses args, and reads the config file and the environment.
func Load(flags *flag.FlagSet, args []string, getenv func(string) string) (*Config, error) {
	c := Default()
	c.bind(flags)
	path := flags.String("config", "", "Config file. When given, it replaces the flags that have a field in it.")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q: flags are written --name=value", flags.Arg(0))
	}

	if *path != "" {
		file, err := readFile(*path)
		if err != nil {
			return nil, err
		}
		c.replaceFlagsWith(file, flags)
	}

	c.Environment = readEnvironment(getenv)
	c.fillBlanks()
	return c, c.check()
}

// replaceFlagsWith takes the file's settings. Of the flags that were given, only the log encoders outrank it.
func (c *Config) replaceFlagsWith(file File, flags *flag.FlagSet) {
	flags.Visit(func(given *flag.Flag) {
		switch given.Name {
		case "log-stdout-encoder":
			file.LogStdoutEncoder = c.LogStdoutEncoder
		case "log-file-encoder":
			file.LogFileEncoder = c.LogFileEncoder
		}
	})
	c.File = file
}

func (c *Config) bind(flags *flag.FlagSet) {
	flags.StringVar(&c.MetricsAddr, "metrics-addr", c.MetricsAddr, "Address of /metrics.")
	flags.StringVar(&c.ProbeAddr, "health-probe-bind-address", c.ProbeAddr, "Address of /healthz and /readyz.")
	flags.StringVar(&c.PprofAddr, "pprof-addr", "",
		"Loopback address of /debug/pprof, such as 127.0.0.1:6060. The default is to serve no profiles.")
	flags.BoolVar(&c.EnableLeaderElection, "enable-leader-election", c.EnableLeaderElection,
		"Act only while holding the lease ray-operator-leader.")
	flags.StringVar(&c.LeaderElectionNamespace, "leader-election-namespace", "",
		"Namespace of the lease. The default is the pod's.")

	flags.StringVar(&c.WatchNamespace, "watch-namespace", "",
		"Comma-separated namespaces to manage. The default is all.")
	flags.IntVar(&c.ReconcileConcurrency, "reconcile-concurrency", c.ReconcileConcurrency,
		"Objects of each kind that are handled at once.")
	flags.Float64Var(&c.QPS, "qps", c.QPS, "Kubernetes requests a second.")
	flags.IntVar(&c.Burst, "burst", c.Burst, "Kubernetes requests in a burst.")

	flags.StringVar(&c.BatchScheduler, "batch-scheduler", "", "Gang scheduler: "+strings.Join(batchSchedulers, ", ")+".")
	flags.BoolVar(&c.EnableBatchScheduler, "enable-batch-scheduler", false,
		"Deprecated: means --batch-scheduler=volcano.")

	flags.BoolVar(&c.UseKubernetesProxy, "use-kubernetes-proxy", false, "Reach Ray through the API server's proxy.")
	flags.BoolVar(&c.EnableMetrics, "enable-metrics", false, "Add the series that describe Ray objects to /metrics.")
	flags.BoolVar(&c.RequireTLS, "require-tls", false,
		"Start every cluster with mutual TLS. Running ones are reported, not restarted.")
	flags.BoolVar(&c.DisableDemandPolling, "disable-demand-polling", false,
		"Do not ask heads for the work that Ray has not placed. Status then has no demands.")
	flags.BoolVar(&c.History, "history", false,
		"A recorder runs beside the operator: wait up to 30 s for its last snapshot before taking a cluster's pods away.")

	flags.StringVar(&c.LogFile, "log-file-path", "", "Also log to this file, with rotation.")
	flags.StringVar(&c.LogStdoutEncoder, "log-stdout-encoder", c.LogStdoutEncoder,
		"Format of the log on standard output: json or console.")
	flags.StringVar(&c.LogFileEncoder, "log-file-encoder", c.LogFileEncoder,
		"Format of the log file: json or console.")

	flags.Var(c.Gates, "feature-gates", "Feature gates, as Name=true,Other=false.")
	flags.Bool("forced-cluster-upgrade", false, "Accepted and ignored.")
}

// fillBlanks gives defaults to the settings that chart templates render as empty or zero.
func (c *Config) fillBlanks() {
	defaults := Default()
	fill(&c.MetricsAddr, defaults.MetricsAddr)
	fill(&c.ProbeAddr, defaults.ProbeAddr)
	fill(&c.ReconcileConcurrency, defaults.ReconcileConcurrency)
	fill(&c.QPS, defaults.QPS)
	fill(&c.Burst, defaults.Burst)
	fill(&c.LogStdoutEncoder, defaults.LogStdoutEncoder)
	fill(&c.LogFileEncoder, defaults.LogFileEncoder)
}

func fill[T comparable](setting *T, fallback T) {
	var blank T
	if *setting == blank {
		*setting = fallback
	}
}

// The gang schedulers.
const (
	Volcano          = "volcano"
	YuniKorn         = "yunikorn"
	SchedulerPlugins = "scheduler-plugins"
	KAI              = "kai-scheduler"
	WorkloadAPI      = string(GateWorkloadAPI)
)

var batchSchedulers = []string{Volcano, YuniKorn, SchedulerPlugins, KAI}

// check reports every setting that is wrong, and not just the first.
func (c *Config) check() error {
	var faults []error
	fault := func(format string, args ...any) { faults = append(faults, fmt.Errorf(format, args...)) }

	if c.BatchScheduler != "" && !slices.Contains(batchSchedulers, c.BatchScheduler) {
		fault("batch-scheduler %q is unknown: use one of %v", c.BatchScheduler, batchSchedulers)
	}
	if c.BatchScheduler != "" && c.EnableBatchScheduler {
		fault("batch-scheduler and enable-batch-scheduler are both set: keep batch-scheduler")
	}
	hasBatchScheduler := c.BatchScheduler != "" || c.EnableBatchScheduler
	if hasBatchScheduler && c.Gates.Enabled(GateWorkloadAPI) {
		fault("the gate %s and a batch scheduler are both set: keep one", GateWorkloadAPI)
	}

	if c.RequireTLS && !c.Gates.Enabled(GateMTLS) {
		fault("require-tls is set but the gate %s is off: remove require-tls, or turn the gate on", GateMTLS)
	}
	if c.ReconcileConcurrency < 0 || c.Burst < 0 {
		fault("reconcile-concurrency and burst must be positive")
	}
	if c.PprofAddr != "" && !isLoopback(c.PprofAddr) {
		fault("pprof-addr %q is not a loopback address with a port, and profiles are served without a login: "+
			"write 127.0.0.1:6060, and reach it with kubectl port-forward", c.PprofAddr)
	}
	for _, encoder := range []string{c.LogStdoutEncoder, c.LogFileEncoder} {
		if encoder != "json" && encoder != "console" {
			fault("log encoder %q is unknown: use json or console", encoder)
		}
	}
	return errors.Join(faults...)
}

// isLoopback takes no host name, since one could resolve to anything.
func isLoopback(address string) bool {
	parsed, err := netip.ParseAddrPort(address)
	return err == nil && parsed.Addr().IsLoopback()
}

// Namespaces lists the namespaces to manage. None means all.
func (c *Config) Namespaces() []string { return splitList(c.WatchNamespace) }

// GangScheduler names the gang scheduler in use, or is empty.
func (c *Config) GangScheduler() string {
	switch {
	case c.EnableBatchScheduler:
		return Volcano
	case c.Gates.Enabled(GateWorkloadAPI):
		return WorkloadAPI
	}
	return c.BatchScheduler
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
