// Package integration runs the operator against a real kube-apiserver and etcd, with simulated pods.
package integration

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/test/driver"
)

var (
	apiServer *envtest.Environment
	admin     client.Client
	adminREST *rest.Config
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so many more of them can run than there are cores.
	_ = flag.Set("test.parallel", "8")
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := startAPIServer(); err != nil {
		fmt.Fprintln(os.Stderr, "starting the API server:", err)
		os.Exit(1)
	}
	code := m.Run()
	_ = apiServer.Stop()
	os.Exit(code)
}

func startAPIServer() (err error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		install := exec.Command("../../hack/toolset.sh", "apiserver")
		install.Stderr = os.Stderr
		out, err := install.Output()
		if err != nil {
			return fmt.Errorf("set KUBEBUILDER_ASSETS, or install micromamba: %w", err)
		}
		assets = strings.TrimSpace(string(out))
	}
	apiServer = &envtest.Environment{
		BinaryAssetsDirectory: assets,
		CRDDirectoryPaths:     []string{filepath.Join("..", "..", "config", "crd")},
		ErrorIfCRDPathMissing: true,
		UseExistingCluster:    new(false),
	}
	apiServer.ControlPlane.GetAPIServer().Configure().
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "127.96.0.0/16")
	adminREST, err = apiServer.Start()
	if err != nil {
		return err
	}
	admin, err = driver.NewClient(adminREST)
	return err
}
