package desired

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestWaitBorrowsOnlyCPUThatThePodHasAnyway(t *testing.T) {
	cpu := func(amount string) corev1.ResourceList {
		if amount == "" {
			return nil
		}
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
	}
	for ray, want := range map[[2]string][2]string{
		{"", ""}: {"200m", "200m"}, {"4", ""}: {"200m", "200m"}, {"100m", "100m"}: {"200m", "200m"},
		{"500m", "500m"}: {"500m", "500m"}, {"", "4"}: {"1", "1"}, {"100m", "2"}: {"200m", "1"},
	} {
		got := waitResources(corev1.ResourceRequirements{Requests: cpu(ray[0]), Limits: cpu(ray[1])})
		assert.Equal(t, want, [2]string{got.Requests.Cpu().String(), got.Limits.Cpu().String()}, ray)
		assert.Equal(t, "256Mi", got.Limits.Memory().String())
	}
}

func TestWaitEndsOnlyWhenAGRPCServerAnswers(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	wait := workerPod(builder(workerParam("address", "$OWN_ADDRESS"))).Spec.InitContainers[0]
	command := exec.CommandContext(t.Context(), wait.Command[0], append(wait.Command[1:], wait.Args...)...)
	command.Env = append(command.Environ(), "OWN_ADDRESS="+listener.Addr().String())
	out, err := command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())

	// First a proxy with nothing behind it, then an HTTP/2 server.
	proxy, err := listener.Accept()
	require.NoError(t, err)
	require.NoError(t, proxy.Close())
	log := bufio.NewReader(out)
	first, _ := log.ReadString('\n')
	assert.Contains(t, first, "Waiting for the GCS at "+listener.Addr().String())

	server := &httptest.Server{Listener: listener, Config: &http.Server{Protocols: &http.Protocols{}}}
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	defer server.Close()
	rest, _ := io.ReadAll(log)
	assert.Contains(t, string(rest), "Found the GCS")
	assert.NoError(t, command.Wait())
}
