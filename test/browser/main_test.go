//go:build browser

package browser

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/test/driver"
)

// The tests share one kube-apiserver. No operator runs, so an object has the status that its test gives it.
var (
	admin     client.Client
	adminREST *rest.Config
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	kubernetes := &envtest.Environment{
		CRDDirectoryPaths:     []string{"../../config/crd"},
		ErrorIfCRDPathMissing: true,
		UseExistingCluster:    new(false),
	}
	if err := start(kubernetes); err != nil {
		fmt.Fprintln(os.Stderr, "starting Kubernetes' API server:", err)
		_ = kubernetes.Stop()
		os.Exit(1)
	}
	go stopWhenInterrupted(kubernetes)
	code := m.Run()
	_ = kubernetes.Stop()
	os.Exit(code)
}

// stopWhenInterrupted is needed because envtest's processes have their own groups, which Ctrl-C does not reach.
func stopWhenInterrupted(kubernetes *envtest.Environment) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	<-interrupts
	_ = kubernetes.Stop()
	os.Exit(1)
}

func start(kubernetes *envtest.Environment) error {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		install := exec.Command("../../hack/toolset.sh", "apiserver")
		install.Stderr = os.Stderr
		directory, err := install.Output()
		if err != nil {
			return fmt.Errorf("set KUBEBUILDER_ASSETS, or install micromamba: %w", err)
		}
		kubernetes.BinaryAssetsDirectory = strings.TrimSpace(string(directory))
	}
	kubernetes.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "127.96.0.0/16")
	kubernetes.ControlPlaneStartTimeout = 4 * patience
	kubernetes.CRDInstallOptions.MaxTime = 4 * patience

	var err error
	adminREST, err = kubernetes.Start()
	if err != nil {
		return err
	}
	admin, err = driver.NewClient(adminREST)
	return err
}
