package ray

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	uploadTimeout = 15 * time.Minute
	// pingInterval is how often a log stream is asked for a sign of life. Two missed ones end it.
	pingInterval = 15 * time.Second
)

// Session is a user's own connection to a dashboard. Unlike the pollers, its calls wait for the answer.
type Session struct {
	Dashboard
	Transport *http.Transport
	// Headers go with every request.
	Headers http.Header
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (s Session) client() Client {
	return Client{&http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		request = request.Clone(request.Context())
		for name, values := range s.Headers {
			request.Header[name] = values
		}
		return s.Transport.RoundTrip(request)
	})}, s.Dashboard}
}

// Job is nil if Ray has no such job.
func (s Session) Job(ctx context.Context, id string) (*Job, error) { return s.client().Job(ctx, id) }

// Submit succeeds if Ray already has a job of that id, so that it can be repeated.
func (s Session) Submit(ctx context.Context, request string) error {
	return s.client().Submit(ctx, request)
}

// Rejected reports whether repeating a request cannot help.
func Rejected(err error) bool {
	return refused(err, http.StatusBadRequest, "") || refused(err, http.StatusUnauthorized, "") || refused(err, http.StatusForbidden, "") ||
		refused(err, http.StatusRequestEntityTooLarge, "")
}

// Upload stores a package, unless Ray has one of that name.
func (s Session) Upload(ctx context.Context, name string, data []byte) error {
	c, path, ignore := s.client(), "/api/packages/gcs/"+url.PathEscape(name), func(io.Reader) error { return nil }
	if err := c.call(ctx, http.MethodGet, path, "", ignore); !refused(err, http.StatusNotFound, "") {
		return err
	}
	return c.callWithin(ctx, uploadTimeout, http.MethodPut, path, string(data), ignore)
}

// StreamLog writes a job's log from its start, until the job ends or the connection does.
func (s Session) StreamLog(ctx context.Context, id string, out io.Writer) error {
	headers := http.Header{}
	if s.Token != "" {
		headers.Set("X-Ray-Authorization", "Bearer "+s.Token)
	}
	for name, values := range s.Headers {
		headers[name] = values
	}
	dialer := websocket.Dialer{Proxy: s.Transport.Proxy, TLSClientConfig: s.Transport.TLSClientConfig, HandshakeTimeout: callTimeout}
	stream, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(s.URL, "http")+"/api/jobs/"+url.PathEscape(id)+"/logs/tail", headers)
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go s.closeWhenUnreachable(ctx, id, stream)
	for {
		_, lines, err := stream.ReadMessage()
		if websocket.IsCloseError(err, websocket.CloseNormalClosure) {
			return nil
		} else if err != nil {
			return unreachable(err)
		}
		if _, err := out.Write(lines); err != nil {
			return err
		}
	}
}

// closeWhenUnreachable ends a stream whose connection has died in silence. It asks by a request of its own, because Ray answers no ping here.
func (s Session) closeWhenUnreachable(ctx context.Context, id string, stream io.Closer) {
	defer stream.Close()
	for missed := 0; missed < 2; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingInterval):
		}
		if _, err := s.Job(ctx, id); err != nil {
			missed++
		} else {
			missed = 0
		}
	}
}

// LogTail gives the last lines of a job's output, which are none before its driver starts.
func LogTail(ctx context.Context, through *http.Client, dashboard Dashboard, id string) (string, error) {
	c := Client{through, dashboard}
	job, err := c.Job(ctx, id)
	if err != nil || job == nil {
		return "", err
	}
	return c.LogTail(ctx, id, job.Node)
}
