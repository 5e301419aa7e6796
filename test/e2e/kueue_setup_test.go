//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/test/driver"
)

const kueueConfig = `
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
webhook: {host: 127.0.0.1, port: 19443, certDir: CERTS}
metrics: {bindAddress: "0"}
health: {healthProbeBindAddress: "127.0.0.1:18081"}
leaderElection: {leaderElect: false}
internalCertManagement: {enable: false}
featureGates: {VisibilityOnDemand: false}
integrations: {frameworks: [batch/job, ray.io/rayjob, ray.io/raycluster, ray.io/rayservice]}
`

// kueueQueues are named after the test's namespace, and have room for 8 CPUs on the lab's node.
const kueueQueues = `
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: NAMESPACE}
spec: {nodeLabels: {kubernetes.io/hostname: lab}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: NAMESPACE}
spec:
  namespaceSelector: {}
  preemption: {withinClusterQueue: LowerPriority}
  resourceGroups:
  - coveredResources: [cpu, memory]
    flavors:
    - name: NAMESPACE
      resources: [{name: cpu, nominalQuota: 8}, {name: memory, nominalQuota: 16Gi}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: queue}
spec: {clusterQueue: NAMESPACE}
`

// startKueue runs Kueue's manager with its webhooks until the test ends, and makes the queue "queue".
func (l lab) startKueue() {
	authority, err := pki.NewAuthority("kueue", nil, time.Now())
	require.NoError(l.T, err)
	files, err := authority.Issue(pki.Names{IPs: []string{"127.0.0.1"}}, time.Hour, time.Now())
	require.NoError(l.T, err)
	dir := l.T.TempDir()
	files["config.yaml"] = []byte(strings.ReplaceAll(kueueConfig, "CERTS", dir))
	for name, content := range files {
		require.NoError(l.T, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}

	l.installCRDs("kueue-crds")
	l.T.Cleanup(l.deleteKueueObjects)
	// Kueue looks for its metrics certificate at a fixed path, so it gets an /etc of its own.
	l.startCommand("kueue", exec.Command("unshare", "--mount", "sh", "-ec",
		`mount -t tmpfs tmpfs /etc; mkdir -p /etc/kueue/metrics; ln -s "$1" /etc/kueue/metrics/certs; exec "$0" --config="$1/config.yaml"`,
		filepath.Join(addons, "kueue"), dir))
	l.registerKueueWebhooks(files[pki.TrustFile])

	// The webhooks refuse the queues until Kueue is up.
	l.Eventually(func(t *assert.CollectT) {
		out, err := l.kubectl(strings.ReplaceAll(kueueQueues, "NAMESPACE", l.Namespace), "apply", "-f", "-")
		assert.NoError(t, err, out)
	})
	l.must("", "wait", "--for=condition=Active", "--timeout=2m", "localqueue/queue")
}

// registerKueueWebhooks installs Kueue's own manifest of webhooks, led to loopback and confined to the test's namespace.
func (l lab) registerKueueWebhooks(trust []byte) {
	manifest, err := os.Open(filepath.Join(addons, "kueue-webhooks.yaml"))
	require.NoError(l.T, err)
	defer manifest.Close()

	mutating := &admissionv1.MutatingWebhookConfiguration{}
	validating := &admissionv1.ValidatingWebhookConfiguration{}
	documents := yaml.NewYAMLToJSONDecoder(manifest)
	require.NoError(l.T, documents.Decode(mutating))
	require.NoError(l.T, documents.Decode(validating))

	ownNamespace := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: l.Namespace}}
	onLoopback := func(inCluster admissionv1.WebhookClientConfig) admissionv1.WebhookClientConfig {
		return admissionv1.WebhookClientConfig{URL: new("https://127.0.0.1:19443" + *inCluster.Service.Path), CABundle: trust}
	}
	for i := range mutating.Webhooks {
		hook := &mutating.Webhooks[i]
		hook.ClientConfig = onLoopback(hook.ClientConfig)
		hook.NamespaceSelector = ownNamespace
	}
	for i := range validating.Webhooks {
		hook := &validating.Webhooks[i]
		hook.ClientConfig = onLoopback(hook.ClientConfig)
		hook.NamespaceSelector = ownNamespace
	}

	for _, configuration := range []client.Object{mutating, validating} {
		configuration.SetName("kueue-" + l.Namespace)
		require.NoError(l.T, admin.Create(l.T.Context(), configuration))
		l.T.Cleanup(func() { l.Delete(configuration) })
	}
}

// deleteKueueObjects runs once Kueue has stopped, so it removes Kueue's finalizers itself.
func (l lab) deleteKueueObjects() {
	workloads := strings.Fields(l.must("", "get", "workloads", "-o", "name"))
	queues := []string{"localqueue/queue", "clusterqueue/" + l.Namespace, "resourceflavor/" + l.Namespace}
	for _, object := range slices.Concat(workloads, queues) {
		_, _ = l.kubectl("", "patch", object, "--type=merge", `--patch={"metadata": {"finalizers": null}}`)
		_, _ = l.kubectl("", "delete", object)
	}
}

// asRayUser is the same namespace with a client that has only the Role ray-user. Its kubectl is still the admin's.
func (l lab) asRayUser() lab {
	l.must("", "apply", "-f", "../../config/user-role.yaml")
	l.must("", "create", "rolebinding", "ml", "--role=ray-user", "--user=ml")

	connection, err := config.GetConfigWithContext("lab")
	require.NoError(l.T, err)
	connection.Impersonate.UserName = "ml"
	restricted := *l.Driver
	restricted.Client, err = driver.NewClient(connection)
	require.NoError(l.T, err)
	return lab{&restricted}
}
