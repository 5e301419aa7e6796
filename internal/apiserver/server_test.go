package apiserver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

const local = "127.0.0.1:8888"

// asPlugin is the server of `kubectl ray ui`, in front of a fake Kubernetes.
func asPlugin(t *testing.T, kubernetes http.HandlerFunc) func(method, url string, headers ...string) *httptest.ResponseRecorder {
	upstream := httptest.NewServer(kubernetes)
	t.Cleanup(upstream.Close)
	connection := &rest.Config{Host: upstream.URL, BearerToken: "own"}
	callers, err := OneUser(connection, local, "secret")
	require.NoError(t, err)
	handler, err := New(Options{Kubernetes: connection, Callers: callers})
	require.NoError(t, err)
	return func(method, url string, headers ...string) *httptest.ResponseRecorder {
		request := httptest.NewRequest(method, "http://"+url, nil)
		request.Header.Set("Authorization", "Bearer secret")
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}

		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, request)
		return answer
	}
}

func TestOnlyTheConsolesOwnPageMayUseTheLocalPort(t *testing.T) {
	send := asPlugin(t, func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, request.Header.Get("Authorization"))
	})
	const path = "/apis/ray.io/v1/rayjobs"
	assert.Equal(t, "Bearer own", send("GET", local+path, "Origin", "http://"+local).Body.String())
	assert.Equal(t, 401, send("GET", local+path, "Authorization", "").Code)
	assert.Equal(t, 401, send("GET", local+path, "Authorization", "Bearer guess").Code)
	assert.Equal(t, 401, send("GET", local+path, "Origin", "null").Code)
	assert.Equal(t, 401, send("GET", "rebound.test:8888"+path).Code)
}

func TestOnlyReadsAreRetried(t *testing.T) {
	var calls atomic.Int32
	send := asPlugin(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	assert.Equal(t, 503, send("DELETE", local+"/apis/ray.io/v1/namespaces/n/rayjobs/j").Code)
	assert.Equal(t, 200, send("GET", local+"/apis/ray.io/v1/namespaces/n/rayjobs/j").Code)
}

func TestAHeadsPageIsSandboxed(t *testing.T) {
	send := asPlugin(t, func(w http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.URL.Path, "/proxy") {
			w.Header().Set("Set-Cookie", "a=b")
			w.Header().Set("Content-Security-Policy", "default-src *")
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Service",
			"metadata": {"ownerReferences": [{"apiVersion": "ray.io/v1", "controller": true}]}}`)
	})
	answer := send("GET", local+"/api/v1/namespaces/n/services/c-head-svc:8265/proxy/")
	assert.Equal(t, 200, answer.Code)
	assert.Empty(t, answer.Header().Get("Set-Cookie"))
	assert.Equal(t, []string{"sandbox allow-scripts allow-forms allow-downloads"},
		answer.Header().Values("Content-Security-Policy"))
}
