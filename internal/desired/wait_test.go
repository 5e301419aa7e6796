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
)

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
