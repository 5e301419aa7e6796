package release

import (
	"bufio"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func tool(t *testing.T, toolset, name string) string {
	out, err := exec.Command("../../hack/toolset.sh", toolset).Output()
	require.NoError(t, err)
	return filepath.Join(strings.TrimSpace(string(out)), name)
}

// registry is crane's registry on loopback, behind a password.
type registry struct {
	host     string
	password string
}

func startRegistry(t *testing.T) registry {
	password := rand.Text()
	proxy := httputil.NewSingleHostReverseProxy(startCrane(t))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, given, _ := request.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	return registry{host: server.Listener.Addr().String(), password: password}
}

func startCrane(t *testing.T) *url.URL {
	command := exec.CommandContext(t.Context(), tool(t, "publish", "crane"), "registry", "serve", "--address=127.0.0.1:0")
	stderr, err := command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })

	log := bufio.NewReader(stderr)
	line, err := log.ReadString('\n')
	require.NoError(t, err)
	port := regexp.MustCompile(`serving on port (\d+)`).FindStringSubmatch(line)
	require.NotNil(t, port, line)

	go func() { _, _ = io.Copy(io.Discard, log) }()
	return &url.URL{Scheme: "http", Host: "127.0.0.1:" + port[1]}
}
