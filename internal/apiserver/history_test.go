package apiserver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

// fetched is an answer that has been read as far as it went.
type fetched struct {
	code    int
	headers http.Header
	body    string
	readErr error
}

// startShared serves a team, in front of a fake Kubernetes, and gives the way to get a path as a user.
func startShared(t *testing.T, kubernetes http.Handler) func(user, path string) fetched {
	upstream := httptest.NewServer(kubernetes)
	t.Cleanup(upstream.Close)
	connection := &rest.Config{Host: upstream.URL}
	callers, err := BearerTokens(connection)
	require.NoError(t, err)
	handler, err := New(Options{Kubernetes: connection, Callers: callers})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)

	return func(user, path string) fetched {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+user)
		response, err := server.Client().Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return fetched{code: response.StatusCode, headers: response.Header, body: string(body), readErr: err}
	}
}

func TestEachCallerReadsTheHistoryWithTheirOwnRights(t *testing.T) {
	recorder := fakehistory.New(t)
	run := "/history/ml/" + recorder.AddSamples("ml", time.Now()).Succeeded.ID
	log := run + "/attempts/1/files/1"
	output := run + "/attempts/1/files/2"
	get := startShared(t, recorder.Before(http.NotFoundHandler()))

	// The member goes first, so that a ticket which outlasted a request would let the others in.
	for _, c := range []struct {
		user, path string
		code       int
		has        string
	}{
		{"member", "/history/ml/?outcome=Failed&outcome=Stopped", 200, `"total":2`},
		{"member", output, 200, fakehistory.SucceededOutput},
		{"member", "/history/ml/?limit=many", 400, "limit must be a whole number"},
		{"member", "/history/ml/gone-12345678", 404, `"reason":"NotFound"`},
		{"member", "/history/empty/", 404, `"reason":"NoHistory"`},
		{fakehistory.Viewer, run, 200, `"outcome":"Succeeded"`},
		{fakehistory.Viewer, log + "/search?text=WROTE", 200, `"line":2`},
		{fakehistory.Viewer, output, 403, "ray-history-output"},
		{fakehistory.Outsider, log, 403, "may not read the history of the namespace ml"},
		{"", run, 401, "Bearer TOKEN"},
	} {
		answer := get(c.user, c.path)
		require.NoError(t, answer.readErr)
		assert.Equal(t, c.code, answer.code, "%s gets %s", c.user, c.path)
		assert.Contains(t, answer.body, c.has)
	}

	recorder.Stop()
	assert.Equal(t, 503, get("member", run).code)
}

func TestTheLocalConsoleReadsTheHistory(t *testing.T) {
	recorder := fakehistory.New(t)
	log := local + "/history/ml/" + recorder.AddSamples("ml", time.Now()).Succeeded.ID + "/attempts/1/files/1"
	send := asPlugin(t, recorder.Before(http.NotFoundHandler()).ServeHTTP)

	answer := send("GET", log+"?tail=1")
	assert.Equal(t, "Wrote report.html\n", answer.Body.String())
	assert.Equal(t, "44", answer.Header().Get(historyapi.SizeHeader))
	assert.Equal(t, "26", answer.Header().Get(historyapi.OffsetHeader))
	assert.Equal(t, "application/octet-stream", answer.Header().Get("Content-Type"))
	assert.Equal(t, "attachment", answer.Header().Get("Content-Disposition"))
	assert.Equal(t, 401, send("GET", log, "Authorization", "Bearer guess").Code)
}

// withImpostor has another handler answer in the recorder's place.
func withImpostor(t *testing.T, impostor http.HandlerFunc) http.Handler {
	recorder := fakehistory.New(t)
	recorder.AddSamples("ml", time.Now())
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasPrefix(request.URL.Path, fakehistory.ProxyPath) {
			recorder.Before(http.NotFoundHandler()).ServeHTTP(w, request)
			return
		}
		w.Header().Set(historyapi.FormatHeader, "1")
		impostor(w, request)
	})
}

func TestNoAnswerOfTheHistoryIsAPage(t *testing.T) {
	get := startShared(t, withImpostor(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Set-Cookie", "a=b")
		_, _ = io.WriteString(w, "<script></script>")
	}))

	headers := get("member", "/history/ml/").headers
	assert.Equal(t, "application/json", headers.Get("Content-Type"))
	assert.Equal(t, "nosniff", headers.Get("X-Content-Type-Options"))
	assert.Equal(t, "default-src 'none'; sandbox", headers.Get("Content-Security-Policy"))
	assert.Empty(t, headers.Get("Set-Cookie"))
}

func TestAFileThatBreaksOffDoesNotLookWhole(t *testing.T) {
	get := startShared(t, withImpostor(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "the first half")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))

	assert.ErrorIs(t, get("member", "/history/ml/x/attempts/1/files/1").readErr, io.ErrUnexpectedEOF)
}
