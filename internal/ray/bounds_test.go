package ray

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
)

// joined repeats a text with commas between, and with its index in place of each #.
func joined(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", fmt.Sprintf("%05d", i))
	}
	return strings.Join(items, ",")
}

func withApplications(members ...string) string {
	return `{"applications": {` + strings.Join(members, ",") + `}}`
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// streaming answers without a copy of the body.
func streaming(code int, body func(*http.Request) io.Reader) Client {
	answer := func(request *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: code, Body: io.NopCloser(iotest.HalfReader(body(request)))}, nil
	}
	return Client{HTTP: &http.Client{Transport: transportFunc(answer)}, Dashboard: Dashboard{URL: "http://127.0.0.1"}}
}

func TestNoCallHoldsALongAnswer(t *testing.T) {
	long := strings.Repeat("x", 3<<20)
	body := `{"message": "` + long + `", "status": "FAILED", "ray_version": "2.54.0"}`
	for _, code := range []int{200, 500} {
		client := streaming(code, func(*http.Request) io.Reader { return strings.NewReader(body) })
		ctx := t.Context()
		for name, call := range map[string]func(){
			"job":      func() { _, _ = client.Job(ctx, "j") },
			"session":  func() { _, _ = client.SessionName(ctx) },
			"submit":   func() { _ = client.Submit(ctx, "{}") },
			"log":      func() { _, _ = client.LogTail(ctx, "j", "node") },
			"all log":  func() { _, _ = client.tailOfWholeLog(ctx, "j") },
			"nodes":    func() { _, _ = client.DeadNodes(ctx) },
			"workers":  func() { _, _ = client.LiveWorkers(ctx) },
			"version":  func() { _, _ = client.Version(ctx) },
			"activity": func() { client.Activity(ctx) },
			"serve":    func() { _, _ = client.ServeState(ctx, ServeQuery{}) },
		} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			call()
			runtime.ReadMemStats(&after)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20), "%s, %d", name, code)
		}
	}
}

func TestAnswerPastALimitSaysWhich(t *testing.T) {
	config := func(args string) string {
		return withApplications(`"a": {"deployed_app_config": {"args": ` + args + `}}`)
	}
	for want, body := range map[string]string{
		"longer than 32 MiB":       `{"x": "` + strings.Repeat("x", 32<<20) + `"}`,
		"more than 2097152 values": `{"x": [` + strings.Repeat("{},", 3<<20) + `0]}`,
		"more than 120000 values":  config(`[` + strings.Repeat(`{"":0},`, 1<<17) + `0]`),
		"take more than 3 MiB":     config(`"` + strings.Repeat("<", 1<<20) + `"`),
	} {
		_, err := always(200, body).ServeState(t.Context(), ServeQuery{})
		require.ErrorContains(t, err, "the dashboard's answer is past the operator's limit: ")
		assert.ErrorContains(t, err, want)
	}

	nodes := func(count int) Client {
		node := `{"state": "DEAD", "node_id": "` + strings.Repeat("a", 56) + `", "node_ip": "` + strings.Repeat("w", 120) + `"}`
		return always(200, `{"data": {"result": {"result": [`+joined(count, node)+`]}}}`)
	}
	dead, err := nodes(2000).DeadNodes(t.Context())
	require.NoError(t, err)
	assert.Len(t, dead, 2000)
	_, err = nodes(3000).DeadNodes(t.Context())
	assert.ErrorContains(t, err, "dead nodes take more than 512 KiB")
}

func TestLongHeadersAndCompressedBodiesAreRefused(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/api/version" {
			w.Header().Set("Padding", strings.Repeat("x", 2*maxHeaders))
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		zipper := gzip.NewWriter(w)
		_, _ = io.WriteString(zipper, `{"status": "RUNNING"}`)
		_ = zipper.Close()
	}))
	defer server.Close()
	client := Client{HTTP: DirectHTTP(), Dashboard: Dashboard{URL: server.URL}}

	_, err := client.Version(t.Context())
	require.ErrorContains(t, err, "headers exceeded")
	_, err = client.Job(t.Context(), "j")
	assert.ErrorContains(t, err, "not JSON")
}

func TestLargeHonestDeploymentIsReadWhole(t *testing.T) {
	replica := `{"state": "RUNNING", "actor_name": "` + strings.Repeat("n", 700) + `"}`
	deployment := `"d#": {"status": "HEALTHY", "target_num_replicas": 20, "replicas": [` + joined(20, replica) + `]}`
	app := `"a#": {"status": "RUNNING", "deployed_app_config": {"name": "a#"}, "deployments": {` + joined(3, deployment) + `}}`

	state := serveState(t, withApplications(joined(300, app)))
	assert.Greater(t, state.AnswerSize, 12<<20)
	assert.Zero(t, state.Omitted)
	assert.Len(t, state.Applications, 300)
	assert.Equal(t, Deployment{Status: "HEALTHY", Wanted: 20, Running: 20}, state.Applications["a00299"].Deployments["d00002"])
	assert.True(t, state.Shows(`{"applications": [`+joined(300, `{"name": "a#"}`)+`]}`))
}

func TestWhatDecidesIsNeverLeftOut(t *testing.T) {
	failed := `"f#": {"status": "DEPLOY_FAILED", "message": "` + strings.Repeat("t", 5000) + `ImportError"}`
	healthy := joined(3000, `"d#": {"status": "HEALTHY"}`)
	body := withApplications(
		joined(3000, `"r#": {"status": "RUNNING"}`),
		joined(3000, failed),
		`"z-deploys": {"status": "DEPLOYING"}`,
		`"z-scales": {"status": "RUNNING", "deployments": {`+healthy+`, "z": {"status": "HEALTHY", "target_num_replicas": 1}}}`,
	)

	state, err := always(200, body).ServeState(t.Context(), ServeQuery{Room: LeastRoom})
	require.NoError(t, err)
	listed := state.Applications
	assert.Less(t, len(listed), 300)
	assert.Equal(t, 6002, len(listed)+state.Omitted.Applications)
	assert.Equal(t, 3001, len(listed["z-scales"].Deployments)+state.Omitted.Deployments)
	assert.Positive(t, state.Omitted.Messages)

	assert.True(t, strings.HasSuffix(listed["f00000"].Message, "ImportError"))
	assert.Equal(t, clip.Gap, listed["f00100"].Message)
	assert.Contains(t, listed, "r00000")
	assert.Contains(t, listed, "z-deploys")
	assert.Equal(t, 1, listed["z-scales"].Deployments["z"].Wanted)
}

func TestFingerprintIsThatOfStoredReceipts(t *testing.T) {
	state := serveState(t, `{"target_capacity": 50.0, "applications": {
		"b": {"deployed_app_config": {"z": "<\u00e9>", "a": [1, {}]}}, "": {"deployed_app_config": {}}, "gone": {}}}`)
	configs := []map[string]any{{}, {"a": []any{1, map[string]any{}}, "z": "<é>"}}
	assert.Equal(t, desired.Digest([]any{configs, 50}), state.Fingerprint)
	assert.Equal(t, desired.Digest([]any{nil, nil}), serveState(t, `{}`).Fingerprint)
}

// stalled is a reader that waits for the end of a request.
type stalled struct{ ctx context.Context }

func (s stalled) Read([]byte) (int, error) {
	<-s.ctx.Done()
	return 0, s.ctx.Err()
}

func TestStalledHeadsHoldUpOnlyLargeAnswersOfTheirOwnTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		large := withApplications(`"a": {"deployed_app_config": {"args": "` + strings.Repeat("x", 2*shortAnswer) + `"}}`)
		stalling := streaming(200, func(request *http.Request) io.Reader {
			return io.MultiReader(strings.NewReader(large[:len(large)-10]), stalled{request.Context()})
		})
		hostile, stop := context.WithCancel(WithTenant(t.Context(), "hostile"))
		for range 20 {
			go func() { _, _ = stalling.ServeState(hostile, ServeQuery{}) }()
		}
		synctest.Wait()
		assert.Empty(t, scanning)

		askBriefly := func(tenant, body string) error {
			ctx, cancel := context.WithTimeout(WithTenant(t.Context(), tenant), callTimeout/10)
			defer cancel()
			_, err := always(200, body).ServeState(ctx, ServeQuery{})
			return err
		}
		assert.NoError(t, askBriefly("hostile", serveAnswer))
		assert.NoError(t, askBriefly("other", large))
		assert.ErrorIs(t, askBriefly("hostile", large), errNoTurn)

		stop()
		synctest.Wait()
		assert.NoError(t, askBriefly("hostile", large))
		assert.Empty(t, largeAnswers.byTenant)
	})
}
