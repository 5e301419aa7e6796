package apiserver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/workdir"
)

const (
	jobsPath      = "/apis/ray.io/v1/namespaces/n/rayjobs"
	templatesPath = "/apis/v1/namespaces/n/compute_templates"
	formPath      = "/console/namespaces/n/jobform"
	uploadPath    = "/api/v1/namespaces/n/services/head:8265/proxy/api/packages/gcs/a.zip"
)

// fakeKubernetes takes a token's first word for its user's name. It answers a write with the length of its body.
func fakeKubernetes() *http.ServeMux {
	kubernetes := http.NewServeMux()
	kubernetes.HandleFunc("/apis/authentication.k8s.io/", func(w http.ResponseWriter, request *http.Request) {
		user, _, _ := strings.Cut(bearerToken(request), ".")
		refusals := map[string]int{"wrong": 401, "unnamed": 403, "unchecked": 503}
		if code, refused := refusals[user]; refused {
			w.WriteHeader(code)
			return
		}
		review := authenticationv1.SelfSubjectReview{}
		review.Status.UserInfo.Username = user
		_ = reply(w, review)
	})
	kubernetes.HandleFunc("GET /api/v1/namespaces/n/services/head", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"metadata": {"ownerReferences": [{"apiVersion": "ray.io/v1", "controller": true}]}}`)
	})
	kubernetes.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		length, _ := io.Copy(io.Discard, request.Body)
		_, _ = fmt.Fprint(w, length)
	})
	return kubernetes
}

func sharedHandler(t testing.TB, kubernetes http.Handler, patience time.Duration) http.Handler {
	upstream := httptest.NewServer(kubernetes)
	t.Cleanup(upstream.Close)
	connection := &rest.Config{Host: upstream.URL}
	callers, err := BearerTokens(connection)
	require.NoError(t, err)
	handler, err := New(Options{Kubernetes: connection, Callers: callers, Metrics: true, patience: patience})
	require.NoError(t, err)
	return handler
}

// shared is the team's server, on real connections.
type shared struct{ *httptest.Server }

func overBothProtocols(t *testing.T, kubernetes http.Handler, patience time.Duration, test func(*testing.T, shared)) {
	for _, protocol := range []string{"HTTP1", "HTTP2"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewUnstartedServer(sharedHandler(t, kubernetes, patience))
			server.EnableHTTP2 = protocol == "HTTP2"
			server.StartTLS()
			t.Cleanup(server.Close)
			test(t, shared{Server: server})
		})
	}
}

type outcome struct {
	code       int
	text       string
	retryAfter string
}

// post announces a length, or with -1 none.
func (s shared) post(ctx context.Context, token, path string, length int64, body io.Reader) outcome {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, body)
	request.Header.Set("Authorization", "Bearer "+token)
	request.ContentLength = length
	response, err := s.Client().Do(request)
	if err != nil {
		return outcome{text: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return outcome{code: response.StatusCode, text: string(text), retryAfter: response.Header.Get("Retry-After")}
}

// stalled sends one byte, and then nothing until ctx ends.
func stalled(ctx context.Context) io.Reader {
	reader, writer := io.Pipe()
	go func() { _, _ = writer.Write([]byte("{")) }()
	context.AfterFunc(ctx, func() { _ = writer.CloseWithError(ctx.Err()) })
	return reader
}

// drip sends a piece every 100 ms.
type drip struct {
	piece int
	left  int
}

func (d *drip) Read(buffer []byte) (int, error) {
	if d.left == 0 {
		return 0, io.EOF
	}
	time.Sleep(100 * time.Millisecond)
	count := min(d.piece, d.left, len(buffer))
	d.left -= count
	return count, nil
}

type watchedBody struct{ read atomic.Bool }

func (b *watchedBody) Read([]byte) (int, error) {
	b.read.Store(true)
	return 0, io.EOF
}

func TestNoBodyIsReadBeforeKubernetesHasAcceptedTheToken(t *testing.T) {
	handler := sharedHandler(t, fakeKubernetes(), 0)
	for _, path := range []string{jobsPath, templatesPath, formPath, uploadPath} {
		for token, want := range map[string]int{"": 401, "wrong": 401, "unchecked": 503} {
			body := &watchedBody{}
			request := httptest.NewRequest(http.MethodPost, path, body)
			request.Header.Set("Authorization", "Bearer "+token)
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, request)

			assert.Equal(t, want, answer.Code, path)
			assert.False(t, body.read.Load(), path)
		}
	}
}

func TestARefusalDoesNotWaitForTheBody(t *testing.T) {
	overBothProtocols(t, fakeKubernetes(), time.Hour, func(t *testing.T, s shared) {
		ctx := t.Context()
		assert.Equal(t, 401, s.post(ctx, "wrong", jobsPath, 1000, stalled(ctx)).code)
		assert.Equal(t, 404, s.post(ctx, "alice", "/nowhere", 1000, stalled(ctx)).code)
		assert.Equal(t, 413, s.post(ctx, "alice", jobsPath, maxBody+1, stalled(ctx)).code)
		assert.Equal(t, 413, s.post(ctx, "alice", uploadPath, workdir.MaxSize+1, stalled(ctx)).code)
	})
}

func TestASlowBodyTimesOut(t *testing.T) {
	t.Parallel()
	overBothProtocols(t, fakeKubernetes(), 500*time.Millisecond, func(t *testing.T, s shared) {
		ctx := t.Context()
		for _, path := range []string{jobsPath, templatesPath, uploadPath} {
			for _, body := range []io.Reader{stalled(ctx), &drip{piece: 1, left: maxBody}} {
				got := s.post(ctx, "alice", path, -1, body)
				assert.Equal(t, 408, got.code, path)
				assert.Contains(t, got.text, "send at least 16 KiB a second")
			}
		}
	})
}

func TestAnHonestUploadAndALateAnswerAreNotCut(t *testing.T) {
	t.Parallel()
	const patience = 2 * time.Second
	kubernetes := fakeKubernetes()
	kubernetes.HandleFunc(uploadPath, func(w http.ResponseWriter, request *http.Request) {
		length, _ := io.Copy(io.Discard, request.Body)
		time.Sleep(patience + time.Second)
		_, _ = fmt.Fprint(w, length)
	})

	overBothProtocols(t, kubernetes, patience, func(t *testing.T, s shared) {
		slowStart := &drip{piece: 16 << 10, left: 30 * 16 << 10}
		body := io.MultiReader(slowStart, bytes.NewReader(make([]byte, workdir.MaxSize-slowStart.left)))
		got := s.post(t.Context(), "alice", uploadPath, workdir.MaxSize, body)
		assert.Equal(t, outcome{code: 200, text: fmt.Sprint(workdir.MaxSize)}, got)
	})
}

func TestOneCallersStalledBodiesStarveNoOther(t *testing.T) {
	const uploads = 60
	fitting := map[string]int{
		jobsPath:   bodyMemory / 2 / (maxBody + requestCost),
		uploadPath: bodyMemory / 2 / (streamCost + requestCost),
	}
	for path, fit := range fitting {
		overBothProtocols(t, fakeKubernetes(), time.Hour, func(t *testing.T, s shared) {
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			outcomes := make(chan outcome, uploads)
			for i := range uploads {
				token := fmt.Sprint("alice.", i) // more tokens bring no more memory
				go func() { outcomes <- s.post(ctx, token, path, maxBody, stalled(ctx)) }()
			}
			for range uploads - fit {
				got := <-outcomes
				require.Equal(t, 429, got.code, got.text)
				assert.Equal(t, "1", got.retryAfter)
			}

			large := `{"spec": {"entrypoint": "` + strings.Repeat("x", 2<<20) + `"}}`
			create := func(user string) int {
				return s.post(t.Context(), user, jobsPath, int64(len(large)), strings.NewReader(large)).code
			}
			assert.Equal(t, 200, create("bob"))
			assert.Equal(t, 200, create("unnamed"))

			giveUp()
			assert.Eventually(t, func() bool { return create("alice") == 200 }, time.Minute, 50*time.Millisecond)
		})
	}
}

func TestABudgetKeepsRoomForANewcomer(t *testing.T) {
	bodies := newBudget(128)
	var taken []*reservation
	for i, want := range []int64{64, 32, 16, 8} {
		greedy := &reservation{budget: bodies, holder: fmt.Sprint(i)}
		for range 128 {
			_ = greedy.grow(1)
		}
		assert.Equal(t, want, greedy.size)
		taken = append(taken, greedy)
	}

	for _, greedy := range taken {
		greedy.release()
	}
	assert.EqualValues(t, 128, bodies.free)
	assert.Empty(t, bodies.held)
}

func TestABodyThatWouldSwellWhenParsedIsRefused(t *testing.T) {
	handler := sharedHandler(t, fakeKubernetes(), 0)
	long := strings.Repeat("x", 1<<20)
	for name, test := range map[string]struct {
		body string
		want int
	}{
		"tiny JSON values":      {body: `{"a": [` + strings.Repeat("{},", 900_000) + `{}]}`, want: 413},
		"tiny YAML values":      {body: "a: [" + strings.Repeat("b,", 900_000) + "]", want: 413},
		"copies of a long text": {body: "a: &a " + long + "\nb: [" + strings.Repeat("*a,", 100) + "]", want: 413},
		"an alias in itself":    {body: "a: &a [*a]", want: 413},
		"ordinary aliases":      {body: "a: &a {b: c}\nd: [*a, *a]\nschedule: '* * * * *'", want: 200},
		"a list":                {body: "[]", want: 400},
		"broken YAML":           {body: "a: [", want: 400},
		"metadata as text":      {body: "metadata: a", want: 400},
	} {
		request := httptest.NewRequest(http.MethodPost, jobsPath, strings.NewReader(test.body))
		request.Header.Set("Authorization", "Bearer alice")
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, request)
		assert.Equal(t, test.want, answer.Code, name)
	}
}

func TestACallerWhomKubernetesDoesNotNameOwnsNothing(t *testing.T) {
	kubernetes := fakeKubernetes()
	kubernetes.HandleFunc(jobsPath, func(w http.ResponseWriter, request *http.Request) { _, _ = io.Copy(w, request.Body) })
	request := httptest.NewRequest(http.MethodPost, jobsPath,
		strings.NewReader(`{"metadata": {"annotations": {"heliostat.ray.io/owner": "bob", "a": "b"}}}`))
	request.Header.Set("Authorization", "Bearer unnamed")
	answer := httptest.NewRecorder()

	sharedHandler(t, kubernetes, 0).ServeHTTP(answer, request)

	assert.JSONEq(t, `{"metadata": {"annotations": {"a": "b"}}}`, answer.Body.String())
}
