package integration

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/operator"
	"github.com/heliostat/heliostat/test/driver"
)

// emptyKubernetes is an API server of a test's own, for an installation with cluster-wide names.
type emptyKubernetes struct {
	client.Client
	t      *testing.T
	server *envtest.Environment
}

func startEmptyKubernetes(t *testing.T) emptyKubernetes {
	server := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	server.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "127.96.0.0/16")
	connection, err := server.Start()
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })

	c, err := driver.NewClient(connection)
	require.NoError(t, err)
	return emptyKubernetes{Client: c, t: t, server: server}
}

func (k emptyKubernetes) kubectl(args ...string) {
	k.t.Helper()
	dir := k.t.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	require.NoError(k.t, os.WriteFile(kubeconfig, k.server.KubeConfig, 0o600))

	args = append(args, "--kubeconfig", kubeconfig, "--cache-dir", dir)
	out, err := exec.CommandContext(k.t.Context(), k.server.ControlPlane.KubectlPath, args...).CombinedOutput()
	require.NoError(k.t, err, string(out))
}

func (k emptyKubernetes) operatorIn(namespace string) *appsv1.Deployment {
	deployment := &appsv1.Deployment{}
	require.NoError(k.t, k.Get(k.t.Context(), client.ObjectKey{Namespace: namespace, Name: "kuberay-operator"}, deployment))
	return deployment
}

// run starts the operator with the Deployment's settings and service account.
func (k emptyKubernetes) run(deployment *appsv1.Deployment) {
	cfg := settingsOf(k.t, deployment)
	cfg.MetricsAddr = "0"
	cfg.ProbeAddr = "0"
	cfg.LeaderElectionNamespace = deployment.Namespace // in a pod, the service account's mount gives this

	connection := rest.CopyConfig(k.server.Config)
	account := deployment.Spec.Template.Spec.ServiceAccountName
	connection.Impersonate.UserName = "system:serviceaccount:" + deployment.Namespace + ":" + account

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- operator.Run(ctx, connection, cfg) }()
	k.t.Cleanup(func() {
		cancel()
		assert.NoError(k.t, <-done)
	})
}

// settingsOf reads the operator's arguments, and its variables as the kubelet would give them.
func settingsOf(t *testing.T, deployment *appsv1.Deployment) *config.Config {
	container := deployment.Spec.Template.Spec.Containers[0]
	variables := map[string]string{}
	for _, variable := range container.Env {
		variables[variable.Name] = variable.Value
		if variable.ValueFrom != nil {
			require.Equal(t, "metadata.namespace", variable.ValueFrom.FieldRef.FieldPath)
			variables[variable.Name] = deployment.Namespace
		}
	}

	getenv := func(name string) string { return variables[name] }
	cfg, err := config.Load(flag.NewFlagSet("", flag.ContinueOnError), container.Args, getenv)
	require.NoError(t, err)
	return cfg
}

// documentedOverlay follows docs/install.md, and gives the overlay's directory.
func documentedOverlay(t *testing.T) string {
	dir := t.TempDir()
	base := filepath.Join(dir, "heliostat")
	require.NoError(t, os.Mkdir(base, 0o700))
	for _, name := range []string{"kustomization.yaml", "install.yaml"} {
		text, err := os.ReadFile("../../config/" + name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(base, name), text, 0o600))
	}

	page, err := os.ReadFile("../../docs/install.md")
	require.NoError(t, err)
	overlay := regexp.MustCompile("```yaml\n(apiVersion: kustomize[^`]*)```").FindSubmatch(page)
	require.NotNil(t, overlay)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), overlay[1], 0o600))
	return dir
}

func TestKustomizeOverlayMovesTheOperator(t *testing.T) {
	t.Parallel()
	const namespace = "ray-system"
	k := startEmptyKubernetes(t)
	k.kubectl("apply", "--server-side", "-k", documentedOverlay(t))

	deployment := k.operatorIn(namespace)
	assert.Equal(t, "registry.example.com/heliostat:1.2.3", deployment.Spec.Template.Spec.Containers[0].Image)
	assert.Equal(t, namespace, settingsOf(t, deployment).OwnNamespace, "network policies admit the operator by this")
	err := k.Get(t.Context(), client.ObjectKey{Name: "heliostat"}, &corev1.Namespace{})
	assert.True(t, apierrors.IsNotFound(err), "the base's namespace was created: %v", err)

	var bindings rbacv1.ClusterRoleBindingList
	require.NoError(t, k.List(t.Context(), &bindings, client.MatchingLabels{"app.kubernetes.io/instance": "heliostat"}))
	require.NotEmpty(t, bindings.Items)
	for _, binding := range bindings.Items {
		assert.Equal(t, namespace, binding.Subjects[0].Namespace, binding.Name)
	}

	t.Log("with the overlay's rights, the operator takes its lease and starts a cluster")
	k.kubectl("wait", "--for=condition=Established", "--timeout=2m", "crd", "--all")
	k.run(deployment)
	user := driver.New(t, k.Client, 2*time.Minute, nil)
	user.CreateCluster()
	user.AwaitPods(head, 1)
	assert.NoError(t, k.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "ray-operator-leader"}, &coordinationv1.Lease{}))
}

func TestKustomizeBaseTakesOverFromThePlainManifest(t *testing.T) {
	t.Parallel()
	k := startEmptyKubernetes(t)
	k.kubectl("apply", "-f", "../../config/install.yaml")
	before := settingsOf(t, k.operatorIn("heliostat"))

	k.kubectl("apply", "--server-side", "-k", "../../config")
	assert.Equal(t, before, settingsOf(t, k.operatorIn("heliostat")))
}
