// Package ray is the HTTP client of Ray's dashboard. Its calls wait, so controllers go through package raypoll.
package ray

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/clip"
)

const (
	// callTimeout is above the 10 s for which Ray itself waits for a head that cannot take jobs.
	callTimeout = 15 * time.Second

	// maxHeaders replaces the 10 MiB that Go would read.
	maxHeaders = 16 << 10
	// maxErrorLine bounds how much of an error from Ray is quoted.
	maxErrorLine = 500

	// tokenHeader is not Authorization, which the API server's proxy keeps for itself.
	tokenHeader = "X-Ray-Authorization"
)

// Dashboard is where and how to reach one head.
type Dashboard struct {
	URL   string
	Token string
}

// Client calls one dashboard, and waits for the answer.
type Client struct {
	HTTP *http.Client
	Dashboard
	// Measure, if set, is told of each call that its caller did not cancel.
	Measure func(Call)
}

// Call describes one request that has been made.
type Call struct {
	// Path is relative to the dashboard's URL.
	Path string
	// Code is the HTTP status, or zero if there was no answer.
	Code int
	Took time.Duration
}

// DirectHTTP reaches pods by their addresses, past any HTTP proxy in the environment.
func DirectHTTP() *http.Client {
	dialer := &net.Dialer{Timeout: 3 * time.Second}
	return &http.Client{Transport: &http.Transport{
		DialContext:            Watched(dialer.DialContext),
		IdleConnTimeout:        30 * time.Second,
		MaxIdleConnsPerHost:    32,
		MaxResponseHeaderBytes: maxHeaders,
	}}
}

type request struct {
	method string
	path   string
	body   string
	// stream, if set, takes the place of body. The request fails unless it gives streamSize bytes.
	stream     io.Reader
	streamSize int
	// timeout covers the reading of the answer too.
	timeout time.Duration
}

// A reader takes in the body of an answer whose status is 200.
type reader func(ctx context.Context, body io.Reader) error

func (c Client) get(ctx context.Context, path string, read reader) error {
	return c.call(ctx, request{method: http.MethodGet, path: path, timeout: callTimeout}, read)
}

// post succeeds only if the answer is a JSON object, as Ray's are.
func (c Client) post(ctx context.Context, path, body string) error {
	post := request{method: http.MethodPost, path: path, body: body, timeout: callTimeout}
	return c.call(ctx, post, fields(nil))
}

func (c Client) call(ctx context.Context, r request, read reader) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()

	outgoing, err := http.NewRequestWithContext(ctx, r.method, c.URL+r.path, strings.NewReader(r.body))
	if err != nil {
		return err
	}
	if r.stream != nil {
		outgoing.Body = io.NopCloser(r.stream)
		outgoing.GetBody = nil
		outgoing.ContentLength = int64(r.streamSize)
	}
	outgoing.Header.Set("Content-Type", "application/json")
	// Go would otherwise unpack an answer, and a head could send gigabytes at no cost to itself.
	outgoing.Header.Set("Accept-Encoding", "identity")
	c.authorize(outgoing.Header)

	began := time.Now()
	response, err := withoutRedirects(c.HTTP).Do(outgoing)
	if !errors.Is(err, context.Canceled) {
		c.measure(r.path, response, time.Since(began))
	}
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		return readError(response)
	}
	return read(ctx, response.Body)
}

func (d Dashboard) authorize(headers http.Header) {
	if d.Token != "" {
		headers.Set(tokenHeader, "Bearer "+d.Token)
	}
}

// withoutRedirects keeps users' code, which runs on the head, from sending the operator elsewhere.
func withoutRedirects(client *http.Client) *http.Client {
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &direct
}

func (c Client) measure(path string, response *http.Response, took time.Duration) {
	if c.Measure == nil {
		return
	}
	call := Call{Path: path, Took: took}
	if response != nil {
		call.Code = response.StatusCode
	}
	c.Measure(call)
}

// unreachable keeps the innermost error, which has no port number that would differ at each try.
func unreachable(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if len(err.Error()) > maxErrorLine {
		err = errors.New(clip.Text(err.Error(), maxErrorLine)) // it quotes a malformed answer
	}
	return fmt.Errorf("the dashboard cannot be reached: %w", err)
}

// statusError is an answer whose status is not 200.
type statusError struct {
	code int
	body string
}

// Error gives the last line, since Ray answers with a traceback.
func (e *statusError) Error() string {
	if e.code == http.StatusUnauthorized || e.code == http.StatusForbidden {
		return fmt.Sprintf("the dashboard refused the operator's token (%d)", e.code)
	}
	body := strings.TrimSpace(e.body)
	line := body[strings.LastIndexByte(body, '\n')+1:]
	line = line[:min(len(line), maxErrorLine)]
	return fmt.Sprintf("the dashboard answered %d: %s", e.code, strings.ToValidUTF8(line, ""))
}

// statusOf is the HTTP status that an error stands for, or zero.
func statusOf(err error) int {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.code
	}
	return 0
}

// answered reports whether an error is an answer that has that status and contains those words.
func answered(err error, code int, words string) bool {
	answer, ok := errors.AsType[*statusError](err)
	return ok && answer.code == code && strings.Contains(answer.body, words)
}

// BadRequest reports whether Ray has turned a request down for what it says.
func BadRequest(err error) bool { return statusOf(err) == http.StatusBadRequest }

// Rejected reports whether repeating a request cannot help.
func Rejected(err error) bool {
	switch statusOf(err) {
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestEntityTooLarge:
		return true
	default:
		return false
	}
}
