package ray

import (
	"context"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	uploadTimeout = 15 * time.Minute
	// pingInterval is how often the dashboard is asked for a sign of life while it streams a log.
	pingInterval = 15 * time.Second
	// maxMissedPings in a row end the stream.
	maxMissedPings = 2
)

// Session is a user's own connection to a dashboard.
type Session struct {
	Dashboard
	Transport *http.Transport
	// Headers go with every request.
	Headers http.Header
}

// headerTransport adds headers to every request.
type headerTransport struct {
	headers http.Header
	next    http.RoundTripper
}

func (t headerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.headers)
	return t.next.RoundTrip(request)
}

func (s Session) client() Client {
	transport := headerTransport{headers: s.Headers, next: s.Transport}
	return Client{HTTP: &http.Client{Transport: transport}, Dashboard: s.Dashboard}
}

// Job is nil if Ray has no such job.
func (s Session) Job(ctx context.Context, id string) (*Job, error) {
	return s.client().Job(ctx, id)
}

// Submit succeeds if Ray already has a job of that id, so that it can be repeated.
func (s Session) Submit(ctx context.Context, request string) error {
	return s.client().Submit(ctx, request)
}

// Upload stores a package, unless Ray has one of that name.
func (s Session) Upload(ctx context.Context, name string, data []byte) error {
	path := packagePath(name)
	err := s.client().get(ctx, path, ignoreBody)
	if statusOf(err) != http.StatusNotFound {
		return err
	}
	upload := request{method: http.MethodPut, path: path, body: string(data), timeout: uploadTimeout}
	return s.client().call(ctx, upload, ignoreBody)
}

// StreamLog writes a job's log from its start, until the job ends or the connection does.
func (s Session) StreamLog(ctx context.Context, id string, out io.Writer) error {
	headers := http.Header{}
	s.authorize(headers)
	maps.Copy(headers, s.Headers)

	dialer := websocket.Dialer{
		Proxy:            s.Transport.Proxy,
		TLSClientConfig:  s.Transport.TLSClientConfig,
		HandshakeTimeout: callTimeout,
	}
	address := "ws" + strings.TrimPrefix(s.URL, "http") + jobPath(id) + "/logs/tail"
	stream, response, err := dialer.DialContext(ctx, address, headers)
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go s.closeWhenUnreachable(ctx, id, stream)

	return copyMessages(out, stream)
}

func copyMessages(out io.Writer, stream *websocket.Conn) error {
	for {
		_, lines, err := stream.ReadMessage()
		if websocket.IsCloseError(err, websocket.CloseNormalClosure) {
			return nil
		}
		if err != nil {
			return unreachable(err)
		}
		if _, err := out.Write(lines); err != nil {
			return err
		}
	}
}

// closeWhenUnreachable ends a stream whose connection has died in silence.
// It asks by a request of its own, because Ray answers no ping on this stream.
func (s Session) closeWhenUnreachable(ctx context.Context, id string, stream io.Closer) {
	defer stream.Close()

	missed := 0
	for missed < maxMissedPings {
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
