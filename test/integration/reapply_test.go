package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// kubectlApply runs the real `kubectl apply` in the namespace, and gives what it printed.
func (h *harness) kubectlApply(manifest string, flags ...string) string {
	h.T.Helper()
	dir := h.T.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	require.NoError(h.T, os.WriteFile(kubeconfig, apiServer.KubeConfig, 0o600))

	args := []string{"apply", "-f", "-", "--kubeconfig", kubeconfig, "--cache-dir", dir, "--namespace", h.Namespace}
	command := exec.CommandContext(h.T.Context(), apiServer.ControlPlane.KubectlPath, append(args, flags...)...)
	command.Stdin = strings.NewReader(manifest)
	out, err := command.CombinedOutput()
	require.NoError(h.T, err, string(out))
	return string(out)
}

// versionsOf gives the stored resource version of each document's object.
func (h *harness) versionsOf(documents []string) map[string]string {
	versions := map[string]string{}
	for _, document := range documents {
		object := parse(h.T, document)
		require.NoError(h.T, h.Get(object.GetName(), object))
		versions[object.GetKind()+"/"+object.GetName()] = object.GetResourceVersion()
	}
	return versions
}

func TestSecondApplyOfEveryExampleChangesNothing(t *testing.T) {
	t.Parallel()
	examples := documentsIn(t, "../../examples/*.yaml")
	manifest := strings.Join(examples, "\n---\n")

	for _, flag := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(flag, func(t *testing.T) {
			h := start(t)
			h.kubectlApply(manifest, flag)
			h.awaitObserved(examples)
			h.stop()

			before := h.versionsOf(examples)
			h.kubectlApply(manifest, flag)
			assert.Equal(t, before, h.versionsOf(examples))
		})
	}
}

// awaitObserved waits until the operator has written the status of each document's object.
func (h *harness) awaitObserved(documents []string) {
	h.Eventually(func(t *assert.CollectT) {
		for _, document := range documents {
			object := parse(h.T, document)
			require.NoError(t, h.Get(object.GetName(), object))
			if object.GroupVersionKind().Group == rayv1.GroupVersion.Group {
				observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
				assert.Equal(t, object.GetGeneration(), observed, object.GetName())
			}
		}
	})
}

func TestKubectlSaysUnchangedOnceTheDefaultsAreSpelledOut(t *testing.T) {
	h := start(t)
	const group = `{groupName: cpu, replicas: 1, minReplicas: 0, maxReplicas: 9, numOfHosts: 1, priority: 0, ` + podInGit + `}`
	manifest, err := h.inGit(rayv1.KindRayCluster, group).MarshalJSON()
	require.NoError(t, err)

	h.kubectlApply(string(manifest))
	h.settle()
	assert.Equal(t, "raycluster.ray.io/c unchanged\n", h.kubectlApply(string(manifest)))
}
