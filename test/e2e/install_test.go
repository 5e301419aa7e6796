//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func (l lab) helm(dir string, args ...string) {
	l.T.Helper()
	command := exec.Command("helm", args...)
	command.Dir = dir
	out, err := command.CombinedOutput()
	require.NoError(l.T, err, string(out))
}

func TestInstallUpgradeAndUninstall(t *testing.T) {
	l, outside := newLab(t, nil), t.TempDir()
	for _, version := range []string{"0.1.0", "0.1.1"} {
		l.helm(".", "package", "../../charts/heliostat-operator", "../../charts/ray-cluster", "--version", version, "--destination", outside)
	}
	values := filepath.Join(outside, "values.yaml")
	require.NoError(t, exec.Command("sh", "-c", `helm get values heliostat --namespace heliostat --output yaml >"$0"`, values).Run())
	install := func(version string, more ...string) {
		l.helm(outside, append([]string{"upgrade", "--install", "heliostat", "heliostat-operator-" + version + ".tgz", "--namespace=heliostat", "--wait", "--values", values}, more...)...)
	}
	uninstall := func() {
		l.helm(outside, "uninstall", "heliostat", "--namespace=heliostat", "--wait")
		l.must("", "--namespace=heliostat", "wait", "--for=delete", "pods", "--all")
	}
	uninstall()
	t.Cleanup(func() { install("0.1.0") })

	t.Log("an outdated CRD keeps the operator from starting, and the chart brings it up to date")
	l.must("", "patch", "crd", "rayclusters.ray.io", "--type=json", "--patch",
		`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/idlePolicy"}]`)
	l.Eventually(func(t *assert.CollectT) {
		published := l.must("", "get", "--raw", "/openapi/v3/apis/ray.io/v1")
		assert.Equal(t, 3, strings.Count(published, `"idlePolicy":`), "the other three kinds still have it")
	})
	out, err := exec.Command("timeout", "60", "../../bin/image/operator", "--enable-leader-election=false", "--metrics-addr=0", "--health-probe-bind-address=0").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "RayCluster.spec.idlePolicy")
	const both = "--set=replicas=2,webhook.enabled=true"
	install("0.1.0", both, "--force-conflicts")
	l.Eventually(func(t *assert.CollectT) {
		bad := fixture.Cluster(fixture.Hosts(-1))
		bad.Namespace = l.Namespace
		assert.ErrorContains(t, admin.Create(l.T.Context(), bad, client.DryRunAll), "spec.workerGroupSpecs[0].numOfHosts")
	})

	l.helm(outside, "install", "c", "ray-cluster-0.1.0.tgz", "--namespace", l.Namespace,
		"--set=fullnameOverride=c,image.tag=2.54.0,worker.disabled=true,tlsOptions.enabled=true,head.resources.limits.cpu=2")
	l.AwaitReady()
	l.share("first", "", "true")
	l.requireEnd("first", succeeded)
	l.share("hardy", "", untilTold)
	l.AwaitRayStatus("hardy", "RUNNING")
	l.createService()
	l.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return status.Reason == "Serving" && status.NumServeEndpoints == 2
	})
	rayPods := func() string {
		return l.must("", "get", "pods", "--selector=ray.io/cluster", "-o",
			"jsonpath={range .items[*]}{.metadata.uid} {.metadata.deletionTimestamp} {.status.phase} {.status.containerStatuses[*].restartCount}, {end}")
	}
	before, fresh := rayPods(), l.startLoad(l.serveURL(), newConnections)

	install("0.1.1", both, "--set=annotations.release=next")
	leader := func() string {
		pod, _, _ := strings.Cut(l.must("", "--namespace=heliostat", "get", "lease", "ray-operator-leader", "-o", "jsonpath={.spec.holderIdentity}"), "_")
		return pod
	}
	time.Sleep(5 * time.Second)
	first, began := leader(), time.Now()
	l.must("", "--namespace=heliostat", "delete", "pod", first, "--wait=false")
	require.Eventually(t, func() bool { return leader() != "" && leader() != first }, l.Patience, 20*time.Millisecond)
	t.Log("the standby led after", time.Since(began).Round(100*time.Millisecond))
	l.Name = "c"
	l.inHead("touch /tmp/end-hardy")
	l.requireEnd("hardy", succeeded)
	assert.Equal(t, "run", l.inHead("cat /tmp/runs-hardy"))

	uninstall()
	fresh.requireNoFailure("operator upgraded and uninstalled", "a1")
	assert.Equal(t, before, rayPods())
}
