package ray

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/test/fake"
)

func sessionWith(t *testing.T, handler http.Handler) Session {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Session{Dashboard: Dashboard{URL: server.URL}, Transport: &http.Transport{}}
}

func TestSessionAuthenticatesByTokenOrByHeader(t *testing.T) {
	anonymous := sessionWith(t, fake.RequireToken("secret", &fake.Jobs{}))
	withToken := anonymous
	withToken.Token = "secret"
	withHeader := anonymous
	withHeader.Headers = http.Header{"Authorization": {"Bearer secret"}}

	for _, session := range []Session{withToken, withHeader} {
		require.NoError(t, session.Submit(t.Context(), `{"submission_id": "j", "entrypoint": "echo hello"}`))
		var log strings.Builder
		require.NoError(t, session.StreamLog(t.Context(), "j", &log))
		assert.Equal(t, "Running entrypoint for job j: echo hello\nhello\n", log.String())
	}
	require.Error(t, anonymous.StreamLog(t.Context(), "j", io.Discard))
}

func TestUploadSendsAPackageOnce(t *testing.T) {
	uploads := make(chan string, 2)
	session := sessionWith(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPut {
			data, _ := io.ReadAll(request.Body)
			uploads <- request.URL.Path + " " + string(data)
		} else if len(uploads) == 0 {
			http.NotFound(w, request)
		}
	}))

	require.NoError(t, session.Upload(t.Context(), "code.zip", []byte("data")))
	require.NoError(t, session.Upload(t.Context(), "code.zip", []byte("data")))
	require.Len(t, uploads, 1)
	assert.Equal(t, "/api/packages/gcs/code.zip data", <-uploads)
}
