package ray

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/test/fake"
)

func clientOf(handler http.Handler) Client {
	return Client{HTTP: fake.InMemory(handler), Dashboard: Dashboard{URL: "http://127.0.0.1"}}
}

func always(code int, body string) Client {
	return clientOf(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
}

func TestTokenIsSent(t *testing.T) {
	client := clientOf(fake.RequireToken("right", fake.Head(&fake.Jobs{Session: "s"}, &fake.Serve{})))

	_, err := client.SessionName(t.Context())
	require.EqualError(t, err, "the dashboard refused the operator's token (401)")

	client.Token = "wrong"
	_, err = client.ServeState(t.Context(), ServeQuery{})
	require.EqualError(t, err, "the dashboard refused the operator's token (403)")

	client.Token = "right"
	session, err := client.SessionName(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "s", session)
}

func TestErrorQuotesTheStartOfTheLastLine(t *testing.T) {
	err := always(500, "Traceback\n  File x\nValueError: bad\n").Stop(t.Context(), "j")
	require.EqualError(t, err, "the dashboard answered 500: ValueError: bad")

	err = always(500, "x"+strings.Repeat("é", 1000)).Stop(t.Context(), "j")
	require.EqualError(t, err, "the dashboard answered 500: x"+strings.Repeat("é", 249))
}

func TestWhichAnswersAreFinal(t *testing.T) {
	final := map[int]bool{400: true, 401: true, 403: true, 404: false, 413: true, 500: false, 503: false}
	for code, want := range final {
		err := always(code, "").Submit(t.Context(), "{}")
		assert.Equal(t, want, Rejected(err), code)
		assert.Equal(t, code == 400, BadRequest(err), code)
	}
	assert.False(t, Rejected(nil))
}

func TestRedirectIsNotFollowed(t *testing.T) {
	var paths []string
	client := clientOf(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		paths = append(paths, request.URL.Path)
		http.Redirect(w, request, "/elsewhere", http.StatusFound)
	}))

	_, err := client.Job(t.Context(), "j")
	require.ErrorContains(t, err, "answered 302")
	assert.Equal(t, []string{"/api/jobs/j"}, paths)
}

func TestUnreachableErrorNamesNoPort(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()

	_, err := Client{HTTP: DirectHTTP(), Dashboard: Dashboard{URL: server.URL}}.SessionName(t.Context())
	require.EqualError(t, err, "the dashboard cannot be reached: connection refused")
}

func TestCallsAreMeasuredUnlessCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := clientOf(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			if request.URL.Path != "/-/healthz" {
				<-request.Context().Done()
			}
		}))
		var calls []Call
		client.Measure = func(call Call) { calls = append(calls, call) }

		_, probeErr := client.ProbeProxy(t.Context(), time.Second)
		require.NoError(t, probeErr)
		require.ErrorIs(t, client.Stop(t.Context(), "j"), context.DeadlineExceeded)
		require.ErrorIs(t, client.Deploy(t.Context(), "{}"), context.DeadlineExceeded)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, client.Stop(ctx, "j"), context.Canceled)

		assert.Equal(t, []Call{
			{Path: "/-/healthz", Code: 200},
			{Path: "/api/jobs/j/stop", Took: 15 * time.Second},
			{Path: "/api/serve/applications/", Took: 90 * time.Second},
		}, calls)
	})
}
