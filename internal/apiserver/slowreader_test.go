package apiserver

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

func TestACallerWhoStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	for _, query := range []string{"", "?watch=true&resourceVersion=5"} {
		dropped := make(chan struct{}, 2)
		kubernetes := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			for request.Context().Err() == nil {
				_, _ = io.WriteString(w, eventAt("ADDED", strings.Repeat("6", 100_000)))
			}
			dropped <- struct{}{}
		})

		overBothProtocols(t, kubernetes, 300*time.Millisecond, func(t *testing.T, s shared) {
			s.open(t, jobsPath+query)
			select {
			case <-dropped:
			case <-time.After(time.Minute):
				assert.Fail(t, "the request to Kubernetes is still open")
			}
		})
	}
}

func TestLittleOfAnUnreadAnswerIsTakenFromKubernetes(t *testing.T) {
	t.Parallel()
	sent := make(chan int, 1)
	kubernetes := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Second))
		total := 0
		for {
			count, err := w.Write(make([]byte, 16<<10))
			if err != nil {
				sent <- total
				return
			}
			total += count
		}
	}))
	kubernetes.EnableHTTP2 = true
	kubernetes.StartTLS()
	defer kubernetes.Close()

	// As in a pod, the CA is in a file, for which client-go wraps the transport.
	connection := &rest.Config{Host: kubernetes.URL}
	connection.CAFile = filepath.Join(t.TempDir(), "ca.crt")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: kubernetes.Certificate().Raw})
	require.NoError(t, os.WriteFile(connection.CAFile, authority, 0o600))
	callers, err := BearerTokens(connection)
	require.NoError(t, err)

	request, _ := http.NewRequest(http.MethodGet, kubernetes.URL, nil)
	request.Header.Set("Authorization", "Bearer alice")
	transport, err := callers(request)
	require.NoError(t, err)
	response, err := transport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()

	assert.LessOrEqual(t, <-sent, 2*answerBuffer)
}
