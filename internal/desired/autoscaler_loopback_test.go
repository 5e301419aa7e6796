package desired

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestAutoscalerOnLoopbackServesMetricsOnEveryAddress(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is needed")
	}
	site := t.TempDir()
	writeProgram(t, site+"/prometheus_client.py", `def start_http_server(port, addr="0.0.0.0"): print(addr, port)`)
	writeProgram(t, site+"/ray/__init__.py", "")
	writeProgram(t, site+"/ray/scripts/scripts.py", `
import sys, prometheus_client
def main():
    print(*sys.argv)
    prometheus_client.start_http_server(port=44217, addr="127.0.0.1")
`)

	autoscaler := headPod(builder(fixture.TLS, fixture.Autoscaler(""))).Spec.Containers[1]
	words := slices.Concat(autoscaler.Command, autoscaler.Args)
	kubelet := strings.NewReplacer("$(RAY_CLUSTER_NAME)", "c", "$(RAY_CLUSTER_NAMESPACE)", "ns")
	for i := range words {
		words[i] = kubelet.Replace(words[i])
	}
	command := exec.Command(words[0], words[1:]...)
	command.Env = append(command.Environ(), "PYTHONPATH="+site)
	out, err := command.CombinedOutput()

	require.NoError(t, err, string(out))
	assert.Equal(t, "ray kuberay-autoscaler --cluster-name c --cluster-namespace ns\n0.0.0.0 44217\n", string(out))
}

func TestAutoscalerOnLoopbackKeepsTheUsersCommand(t *testing.T) {
	ownArgs := func(c *rayv1.RayCluster) { c.Spec.AutoscalerOptions.Args = []string{"mine"} }
	autoscaler := headPod(builder(fixture.TLS, fixture.Autoscaler(""), ownArgs)).Spec.Containers[1]
	assert.Equal(t, []string{"mine"}, autoscaler.Args)
}
