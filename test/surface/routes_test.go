package surface

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/apiserver"
)

// routePattern matches a pattern of http.ServeMux that names its method.
var routePattern = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) /\S+$`)

var sampleParameters = strings.NewReplacer(
	"{namespace}", "n", "{name}", "x", "{plural}", "rayjobs", "{service}", "x-head-svc:8265", "{path}", "api/version", "{$}", "",
	"{id}", "x-1", "{attempt}", "1", "{list}", "tasks", "{file}", "1", "{clustername}", "x", "{submissionid}", "s")

// routes tries each likely route on the real handler. Behind it stands a Kubernetes that refuses everything, so
// only a route that is not served is answered with 404 or 405.
func routes(t *testing.T) names {
	send := startHandler(t)
	candidates := sets.New("GET /", "GET /swagger/", "GET /openapi.json").Union(readList(t, "routes"))
	for text := range stringLiterals(t, "internal/apiserver") {
		if routePattern.MatchString(text) {
			candidates.Insert(text)
		}
	}

	var description struct{ Paths map[string]map[string]any }
	require.NoError(t, json.NewDecoder(send("GET /openapi.json").Body).Decode(&description))
	for path, methods := range description.Paths {
		for method := range methods {
			candidates.Insert(strings.ToUpper(method) + " " + path)
		}
	}

	found := names{}
	for route := range candidates {
		if code := send(route).Code; code != http.StatusNotFound && code != http.StatusMethodNotAllowed {
			found.Insert(route)
		}
	}
	return found
}

func startHandler(t *testing.T) (send func(route string) *httptest.ResponseRecorder) {
	kubernetes := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(kubernetes.Close)

	connection := &rest.Config{Host: kubernetes.URL}
	callers, err := apiserver.BearerTokens(connection)
	require.NoError(t, err)
	handler, err := apiserver.New(apiserver.Options{Kubernetes: connection, Callers: callers, Metrics: true})
	require.NoError(t, err)

	return func(route string) *httptest.ResponseRecorder {
		method, path, _ := strings.Cut(route, " ")
		request := httptest.NewRequest(method, sampleParameters.Replace(path), strings.NewReader("{}"))
		request.Header.Set("Authorization", "Bearer token")
		request.Header.Set("Content-Type", "application/json")
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, request)
		return answer
	}
}
