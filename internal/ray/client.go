// Package ray is the HTTP client of Ray's dashboard. Its calls wait, so controllers go through package raypoll.
package ray

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/metrics"
)

const (
	// callTimeout is above the 10 s for which Ray itself waits for a head that cannot take jobs.
	callTimeout = 15 * time.Second
	maxAnswer   = 4 << 20
	// MaxLogTail and logLines bound what is kept of a driver's log.
	MaxLogTail = 64 << 10
	logLines   = "500"
)

// Job is Ray's record of a job.
type Job struct {
	Status    string `json:"status"`
	Message   string `json:"message"`
	StartTime int64  `json:"start_time"`
	EndTime   int64  `json:"end_time"`
	ExitCode  *int32 `json:"driver_exit_code"`
	// Node is where the driver ran. It is empty if it never started.
	Node string `json:"driver_node_id"`
}

// Ended reports whether a status of Ray's is final.
func Ended[Status ~string](status Status) bool {
	return status == "SUCCEEDED" || status == "FAILED" || status == "STOPPED"
}

// Dashboard is where and how to reach one head.
type Dashboard struct {
	URL   string
	Token string
}

// DirectHTTP reaches pods by their addresses, past any HTTP proxy in the environment.
func DirectHTTP() *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext, IdleConnTimeout: 30 * time.Second, MaxIdleConnsPerHost: 32,
	}}
}

// refusal is an answer other than 200.
type refusal struct {
	code int
	body string
}

// Error gives the last line, since Ray answers with a traceback.
func (r *refusal) Error() string {
	if r.code == http.StatusUnauthorized || r.code == http.StatusForbidden {
		return fmt.Sprintf("the dashboard refused the operator's token (%d)", r.code)
	}
	body := strings.TrimSpace(r.body)
	line := body[strings.LastIndexByte(body, '\n')+1:]
	return fmt.Sprintf("the dashboard answered %d: %s", r.code, strings.ToValidUTF8(line[:min(len(line), 500)], ""))
}

func refused(err error, code int, words string) bool {
	answer, ok := errors.AsType[*refusal](err)
	return ok && answer.code == code && strings.Contains(answer.body, words)
}

// BadRequest reports whether Ray has turned a request down for what it says.
func BadRequest(err error) bool { return refused(err, http.StatusBadRequest, "") }

// Client calls one dashboard, and waits for the answer.
type Client struct {
	HTTP *http.Client
	Dashboard
}

func (c Client) call(ctx context.Context, method, path, body string, read func(io.Reader) error) error {
	return c.callWithin(ctx, callTimeout, method, path, body, read)
}

func (c Client) callWithin(ctx context.Context, limit time.Duration, method, path, body string, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("X-Ray-Authorization", "Bearer "+c.Token) // the API server's proxy keeps Authorization for itself
	}
	// Users' code runs on the head, and must not be able to send the operator elsewhere.
	direct := *c.HTTP
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	began := time.Now()
	response, err := direct.Do(request)
	if !errors.Is(err, context.Canceled) {
		measure(path, response, time.Since(began))
	}
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
		return &refusal{response.StatusCode, string(text)}
	}
	return read(response.Body)
}

func measure(path string, response *http.Response, took time.Duration) {
	api, outcome := "other", "unreachable"
	for prefix, name := range map[string]string{"/api/jobs": "jobs", "/api/serve": "serve", "/api/v0": "state", "/-/": "probe"} {
		if strings.HasPrefix(path, prefix) {
			api = name
		}
	}
	if response != nil {
		if outcome = "refused"; response.StatusCode == http.StatusOK {
			outcome = "ok"
		}
	}
	metrics.RayRequests.WithLabelValues(api, outcome).Observe(took.Seconds())
}

// unreachable keeps the innermost cause, which has no port number that would differ at each try.
func unreachable(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("the dashboard cannot be reached: %w", err)
}

func into(value any) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(io.LimitReader(body, maxAnswer)).Decode(value) }
}

// SessionName names one life of the GCS, and so of its job records. It is empty if this Ray does not tell.
func (c Client) SessionName(ctx context.Context) (string, error) {
	var version struct {
		Session string `json:"session_name"`
	}
	err := c.call(ctx, http.MethodGet, "/api/version", "", into(&version))
	if refused(err, http.StatusNotFound, "") && !refused(err, http.StatusNotFound, `"kind"`) {
		err = nil
	}
	return version.Session, err
}

// Job is nil if Ray itself, and not a proxy on the way, says that it has no such job.
func (c Client) Job(ctx context.Context, id string) (*Job, error) {
	job := &Job{}
	err := c.call(ctx, http.MethodGet, "/api/jobs/"+url.PathEscape(id), "", into(job))
	if refused(err, http.StatusNotFound, "does not exist") {
		return nil, nil
	}
	if err == nil && job.Status == "" {
		err = errors.New("the dashboard's answer is no job record")
	}
	return job, err
}

func (c Client) Submit(ctx context.Context, request string) error {
	err := c.call(ctx, http.MethodPost, "/api/jobs/", request, into(&struct{}{}))
	if refused(err, http.StatusInternalServerError, "Please use a different submission_id") {
		return nil
	}
	return err
}

func (c Client) Stop(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPost, "/api/jobs/"+url.PathEscape(id)+"/stop", "", into(&struct{}{}))
}

// LogTail asks the state API, which seeks to the end. The Jobs API would load the whole log into the head's memory.
// It names the file, because a look-up by submission id finds only drivers that called ray.init().
func (c Client) LogTail(ctx context.Context, id, node string) (string, error) {
	if node == "" {
		return "", nil
	}
	var kept tail
	query := url.Values{"lines": {logLines}, "node_id": {node}, "filename": {"job-driver-" + id + ".log"}}
	err := c.call(ctx, http.MethodGet, "/api/v0/logs/file?"+query.Encode(), "",
		func(body io.Reader) error {
			_, err := io.Copy(&kept, body)
			return err
		})
	return string(bytes.ToValidUTF8(kept, []byte("?"))), err
}

// tail is a writer that keeps the last MaxLogTail bytes.
type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	*t = append(*t, more...)
	if extra := len(*t) - MaxLogTail; extra > 0 {
		*t = (*t)[:copy(*t, (*t)[extra:])]
	}
	return len(more), nil
}
