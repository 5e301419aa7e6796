package operator

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/internal/config"
)

// prepare waits for what the manager needs of Kubernetes, and checks it. The mapper that it returns knows our kinds.
func prepare(ctx context.Context, connection *rest.Config, cfg *config.Config) (meta.RESTMapper, error) {
	stopProbes, err := serveUnready(cfg.ProbeAddr)
	if err != nil {
		return nil, err
	}
	defer stopProbes()

	httpClient, err := rest.HTTPClientFor(connection)
	if err != nil {
		return nil, err
	}
	mapper, err := apiutil.NewDynamicRESTMapper(connection, httpClient)
	if err != nil {
		return nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfigAndClient(connection, httpClient)
	if err != nil {
		return nil, err
	}

	if err := awaitCRDs(ctx, mapper); err != nil {
		return nil, err
	}
	if err := checkCRDs(ctx, server.RESTClient()); err != nil {
		return nil, err
	}
	turnOffUnusableGates(ctx, server, cfg)
	return mapper, checkRights(ctx, connection, server, cfg)
}

// serveUnready answers the probes until the manager does, so that the kubelet does not restart a waiting operator.
func serveUnready(address string) (stop func(), err error) {
	const probesOff = "0"
	if address == probesOff {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("the probes cannot be served: %w", err)
	}

	probes := http.NewServeMux()
	probes.HandleFunc("/healthz", func(http.ResponseWriter, *http.Request) {})
	probes.HandleFunc("/readyz", func(response http.ResponseWriter, _ *http.Request) {
		http.Error(response, "the operator is waiting for its CRDs or its rights: see its log", http.StatusServiceUnavailable)
	})
	server := &http.Server{Handler: probes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return func() {
		_ = server.Close()
		_ = listener.Close() // Serve may not have begun
	}, nil
}

// turnOffUnusableGates spares jobs a head pod that Kubernetes would refuse.
func turnOffUnusableGates(ctx context.Context, server discovery.ServerVersionInterface, cfg *config.Config) {
	if !cfg.Gates.Enabled(config.GateSubmitterRestart) {
		return
	}
	info, err := server.ServerVersion()
	if err != nil {
		log.FromContext(ctx).Info("The version of Kubernetes could not be read", "error", err.Error())
		return
	}
	kubernetes, err := version.ParseGeneric(info.GitVersion)
	if err != nil || kubernetes.AtLeast(version.MajorMinor(1, 35)) {
		return
	}
	log.FromContext(ctx).Info("The gate SidecarSubmitterRestart is ignored, because it needs Kubernetes 1.35",
		"kubernetes", info.GitVersion)
	cfg.Gates = cfg.Gates.Without(config.GateSubmitterRestart)
}
