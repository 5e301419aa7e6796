// Package integration runs the operator against a real kube-apiserver and etcd, with simulated pods.
package integration

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

var kubernetesVersion = flag.String("kubernetes", "",
	"The Kubernetes to test against, such as 1.30. The default is KUBEBUILDER_ASSETS, or else the lab's version.")

func TestMain(m *testing.M) {
	if os.Getenv(beOperator) != "" {
		os.Exit(runAsOperator())
	}

	// The tests mostly wait, so many more of them can run than there are cores.
	_ = flag.Set("test.parallel", "8")
	flag.Parse()
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	// The operator calls a head in a mesh by name, and that lookup must not leave the machine.
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: refuseLookups}
	if err := startAPIServer(); err != nil {
		fmt.Fprintln(os.Stderr, "starting the API server:", err)
		os.Exit(1)
	}
	code := m.Run()
	_ = apiServer.Stop()
	os.Exit(code)
}

func refuseLookups(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("the integration tests look up no names")
}

// apiServerBinaries gives the directory of kube-apiserver and etcd, and installs them if need be.
func apiServerBinaries() (string, error) {
	toolset := "apiserver"
	if *kubernetesVersion != "" {
		toolset += "-" + *kubernetesVersion
	} else if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		return assets, nil
	}

	install := exec.Command("../../hack/toolset.sh", toolset)
	install.Stderr = os.Stderr
	out, err := install.Output()
	if err != nil {
		return "", fmt.Errorf("set KUBEBUILDER_ASSETS, or install micromamba: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}

func startAPIServer() error {
	assets, err := apiServerBinaries()
	if err != nil {
		return err
	}
	// envtest prefers this variable to its own setting.
	if err := os.Setenv("KUBEBUILDER_ASSETS", assets); err != nil {
		return err
	}
	apiServer = &envtest.Environment{
		CRDDirectoryPaths:     []string{filepath.Join("..", "..", "config", "crd")},
		ErrorIfCRDPathMissing: true,
		CRDInstallOptions:     envtest.CRDInstallOptions{MaxTime: time.Minute}, // the default is too short for a busy machine
		UseExistingCluster:    new(false),
	}
	apiServer.ControlPlane.GetAPIServer().Configure().
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "127.96.0.0/16")
	adminREST, err = apiServer.Start()
	if err != nil {
		_ = apiServer.Stop() // a start that fails at the CRDs leaves etcd and the API server running
		return err
	}
	admin, err = driver.NewClient(adminREST)
	return err
}
