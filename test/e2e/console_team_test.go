//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const consoleTeam = `
limits: {maxWorkers: 4, requireTLS: true, requireToken: true, maxIdleSeconds: 3600, maxDeadlineSeconds: 3600}
defaults:
  head: {cpu: 1, memory: 3Gi}
  worker: {cpu: 500m, memory: 1Gi}
`

const suspendedJob = `
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: theirs, annotations: {heliostat.ray.io/owner: "OWNER"}}
spec:
  suspend: true
  entrypoint: "true"
  shutdownAfterJobFinishes: true
  activeDeadlineSeconds: 3600
  rayClusterSpec:
    rayVersion: 2.54.0
    tlsOptions: {enabled: true}
    authOptions: {mode: token}
    headGroupSpec: {template: {spec: {containers: [{name: ray, image: "rayproject/ray:2.54.0"}]}}}
`

func TestConsoleUnderATeamsRoles(t *testing.T) {
	alice := onboardTeam(t, consoleTeam)
	alice.signIn("victor")
	bob := "system:serviceaccount:" + alice.Namespace + ":bob"
	alice.must(strings.Replace(suspendedJob, "OWNER", bob, 1), "create", "-f", "-")

	alice.enableInChart("apiServer.enabled")
	address := alice.must("", "--namespace=heliostat", "get", "service", "kuberay-operator-apiserver",
		"-o", "jsonpath={.spec.clusterIP}")
	tokens := alice.must("", "create", "token", "alice") + "\n" + alice.must("", "create", "token", "victor")
	require.NoError(t, os.MkdirAll(screenshots, 0o755))
	alice.run(tokens, alice.toolsetPython(), "console.py", "https://"+address+":8888", alice.Namespace, screenshots)

	alice.runsKubectl("wait --for=condition=Complete rayjob/mine --timeout=3m")
	alice.Eventually(func(t *assert.CollectT) {
		result, _ := alice.kubectl("", "get", "configmap", "mine-result", "-o", "jsonpath={.data.log}")
		assert.Contains(t, result, "42nd")
	})
}
