package desired

import (
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestARestartedWorkerJoinsUnlessItsPodIsDeleted(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer live" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer api.Close()
	gcs := httptest.NewServer(http.NotFoundHandler())
	defer gcs.Close()

	dir := t.TempDir()
	write := func(name string, content []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	write("ca.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))
	b := builder(workerParam("address", gcs.Listener.Addr().String()))
	guard := b.rejoinGuard(rayspec.Workers(&b.Cluster.Spec)[0])
	guard = strings.NewReplacer(startedMark, dir+"/started", serviceAccountDir, dir).Replace(guard)

	joins := func() bool {
		host, port, _ := net.SplitHostPort(api.Listener.Addr().String())
		command := exec.CommandContext(t.Context(), "bash", "-c", guard+"echo joined")
		command.Env = append(command.Environ(), "KUBERNETES_SERVICE_HOST="+host, "KUBERNETES_SERVICE_PORT="+port)
		out, _ := command.Output()
		return string(out) == "joined\n"
	}

	write("token", []byte("deleted"))
	assert.True(t, joins(), "the first start asks nobody")
	assert.False(t, joins(), "a restart of a deleted pod")
	write("token", []byte("live"))
	assert.True(t, joins(), "an ordinary restart")
	api.Close()
	assert.True(t, joins(), "a policy keeps the pod from the API server")
	require.NoError(t, os.Remove(filepath.Join(dir, "token")))
	assert.True(t, joins(), "the pod has no token")
}

func TestAWorkerThatIsNeverRestartedNeedsNoGuard(t *testing.T) {
	assert.Contains(t, workerPod(builder()).Spec.Containers[0].Args[0], envRejoinGuard)
	assert.NotContains(t, workerPod(builder(fixture.Autoscaler(rayv1.AutoscalerV2))).Spec.Containers[0].Args[0], envRejoinGuard)
}
