// Package operator assembles the controllers into a running process.
package operator

import (
	"context"
	"errors"
	"net/http"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimeconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/codesweep"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/fence"
	"github.com/heliostat/heliostat/internal/handover"
	"github.com/heliostat/heliostat/internal/leanread"
	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/poolwatch"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raycluster"
	"github.com/heliostat/heliostat/internal/raycronjob"
	"github.com/heliostat/heliostat/internal/rayjob"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/raypool"
	"github.com/heliostat/heliostat/internal/rayservice"
	"github.com/heliostat/heliostat/internal/version"
	"github.com/heliostat/heliostat/internal/webhook"
)

// reconcileTimeout frees a worker from a request that the API server never answers.
const reconcileTimeout = 2 * time.Minute

var knownKinds = runtime.NewSchemeBuilder(
	rayv1.AddToScheme,
	poolv1.AddToScheme,
	corev1.AddToScheme,
	rbacv1.AddToScheme,
	networkingv1.AddToScheme,
	discoveryv1.AddToScheme,
	batchv1.AddToScheme,
	policyv1.AddToScheme,
	admissionregistrationv1.AddToScheme,
)

// StandIns let a simulation run the operator with no network. A nil field leaves the real thing.
type StandIns struct {
	// Pods carries the requests that go straight to Ray.
	Pods http.RoundTripper
	// Lease is the leader's lock.
	Lease resourcelock.Interface
}

// Run runs the operator until ctx ends, or until it loses the lease.
func Run(ctx context.Context, connection *rest.Config, cfg *config.Config) error {
	return RunWith(ctx, connection, cfg, StandIns{})
}

// RunWith is Run for a simulation.
func RunWith(ctx context.Context, connection *rest.Config, cfg *config.Config, standIns StandIns) error {
	connection = rest.CopyConfig(connection)
	connection.QPS = float32(cfg.QPS)
	connection.Burst = cfg.Burst
	connection.UserAgent = "kuberay-operator/heliostat-" + version.Version
	connection.DisableCompression = true

	mapper, err := prepare(ctx, connection, cfg)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // To be stopped while waiting is no failure.
	}
	if err != nil {
		return err
	}

	lease := &fence.Lease{Interface: standIns.Lease, Fence: fence.New()}
	out := routes{apiServer: connection, pods: standIns.Pods}
	if out.pods == nil {
		out.pods = ray.DirectHTTP().Transport
	}
	if cfg.EnableLeaderElection {
		out = out.behind(lease.Fence)
	}

	mgr, err := newManager(out.apiServer, mapper, lease, cfg)
	if err != nil {
		return err
	}
	// The lock is made after the manager, which records its events.
	if cfg.EnableLeaderElection && lease.Interface == nil {
		lease.Interface, err = newLock(connection, mgr, cfg)
		if err != nil {
			return err
		}
	}
	if err := addComponents(ctx, mgr, out.pods, cfg); err != nil {
		return err
	}
	return runUntilLost(ctx, mgr, lease.Fence)
}

func newManager(connection *rest.Config, mapper meta.RESTMapper, lease *fence.Lease, cfg *config.Config) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := knownKinds.AddToScheme(scheme); err != nil {
		return nil, err
	}

	connection = rest.CopyConfig(connection)
	connection.Wrap(leanread.Transport)

	return manager.New(connection, manager.Options{
		Scheme:                 scheme,
		MapperProvider:         func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil },
		Cache:                  caching.Options(cfg.Namespaces()),
		Client:                 client.Options{Cache: &client.CacheOptions{Unstructured: true}},
		Metrics:                metricsserver.Options{BindAddress: cfg.MetricsAddr},
		HealthProbeBindAddress: cfg.ProbeAddr,
		PprofBindAddress:       cfg.PprofAddr,

		LeaderElection:                      cfg.EnableLeaderElection,
		LeaderElectionID:                    config.LeaseName,
		LeaderElectionResourceLockInterface: lease,
		LeaderElectionReleaseOnCancel:       true,
		LeaseDuration:                       new(fence.LeaseDuration),
		RenewDeadline:                       new(renewDeadline),
		RetryPeriod:                         new(leaseRetry),

		Controller: runtimeconfig.Controller{
			MaxConcurrentReconciles: cfg.ReconcileConcurrency,
			ReconciliationTimeout:   reconcileTimeout,
			SkipNameValidation:      new(true), // tests run several operators in one process
		},
	})
}

// addComponents gives the manager its controllers, metrics, webhook and probes.
func addComponents(ctx context.Context, mgr manager.Manager, toPods http.RoundTripper, cfg *config.Config) error {
	heads, err := raypoll.NewHeads(mgr, toPods, cfg)
	if err != nil {
		return err
	}
	if err := raycluster.Setup(ctx, mgr, heads, cfg); err != nil {
		return err
	}
	pools, err := poolwatch.Setup(ctx, mgr, cfg)
	if err != nil {
		return err
	}
	if cfg.EnableMetrics {
		if err := runtimemetrics.Registry.Register(metrics.Objects{Cache: mgr.GetCache(), Pools: pools.All}); err != nil {
			return err
		}
	}
	if cfg.EnableWebhooks {
		if err := webhook.Setup(mgr, cfg); err != nil {
			return err
		}
	}

	return errors.Join(
		rayjob.Setup(ctx, mgr, heads, pools, cfg),
		raypool.Setup(mgr, pools, cfg),
		raycronjob.Setup(ctx, mgr, cfg),
		rayservice.Setup(ctx, mgr, heads, cfg),
		handover.Setup(mgr, cfg),
		codesweep.Setup(mgr, cfg),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("caches", cachesFilled(mgr.GetCache())),
	)
}

func cachesFilled(caches cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 200*time.Millisecond)
		defer cancel()
		if !caches.WaitForCacheSync(ctx) {
			return errors.New("the caches have not filled yet")
		}
		return nil
	}
}
