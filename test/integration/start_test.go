package integration

import (
	"context"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/operator"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestOperatorWaitsForItsCRDs(t *testing.T) {
	t.Parallel()
	empty := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	empty.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	connection, err := empty.Start()
	require.NoError(t, err)
	t.Cleanup(func() { _ = empty.Stop() })

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	cfg := config.Default()
	cfg.EnableLeaderElection = false
	cfg.MetricsAddr = "0"
	cfg.ProbeAddr = free.Addr().String()
	awaitProbe := func(path string, want int) {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			response, err := http.Get("http://" + cfg.ProbeAddr + path)
			require.NoError(t, err)
			defer response.Body.Close()
			assert.Equal(t, want, response.StatusCode)
		}, time.Minute, 100*time.Millisecond)
	}

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- operator.Run(ctx, connection, cfg) }()
	awaitProbe("/healthz", http.StatusOK)
	awaitProbe("/readyz", http.StatusServiceUnavailable)

	_, err = envtest.InstallCRDs(connection, envtest.CRDInstallOptions{Paths: apiServer.CRDDirectoryPaths, MaxTime: time.Minute})
	require.NoError(t, err)
	awaitProbe("/readyz", http.StatusOK)
	cancel()
	assert.NoError(t, <-done)
}

func serverVersion(t *testing.T) *version.Version {
	info, err := discovery.NewDiscoveryClientForConfigOrDie(adminREST).ServerVersion()
	require.NoError(t, err)
	return version.MustParseGeneric(info.GitVersion)
}

func TestTheAPIServerHasTheChosenVersion(t *testing.T) {
	if *kubernetesVersion == "" {
		t.Skip("no version was chosen")
	}
	assert.Contains(t, serverVersion(t).String(), *kubernetesVersion+".")
}

func TestSubmitterRestartIsIgnoredWhereKubernetesWouldRefuseIt(t *testing.T) {
	if serverVersion(t).AtLeast(version.MajorMinor(1, 35)) {
		t.Skip("this Kubernetes restarts single containers")
	}
	h := newHarness(t)
	require.NoError(t, h.config.Gates.Set("SidecarSubmitterRestart=true"))
	h.startOperator()
	h.Create(fixture.Job(rayv1.SidecarMode, "true"))
	h.AwaitStage("j", rayv1.JobInitializing)

	containers := h.AwaitPods(head, 1)[0].Spec.Containers
	require.Len(t, containers, 2)
	assert.Nil(t, containers[1].RestartPolicy)
	assert.Contains(t, h.logged(), "SidecarSubmitterRestart is ignored")
}
