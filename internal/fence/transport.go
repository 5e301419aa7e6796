package fence

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"time"
)

// podProxy matches the requests that the API server passes on to Ray, query and all.
var podProxy = regexp.MustCompile(`/namespaces/[^/]+/pods/[^/]+/proxy(/|$)`)

type everyReplicaKey struct{}

// ForEveryReplica marks writes that a standby makes too, and that are safe for two to make at once.
// A process that has lost the lease does not make even those.
func ForEveryReplica(ctx context.Context) context.Context {
	return context.WithValue(ctx, everyReplicaKey{}, true)
}

// Ray fences the writes that go straight to a pod.
func (f *Fence) Ray(next http.RoundTripper) http.RoundTripper {
	return transport{fence: f, next: next}
}

// Kubernetes fences the writes that go to the API server, and through its proxy to Ray.
func (f *Fence) Kubernetes(next http.RoundTripper) http.RoundTripper {
	return transport{fence: f, next: next, toAPIServer: true}
}

type transport struct {
	fence       *Fence
	next        http.RoundTripper
	toAPIServer bool
}

// WrappedRoundTripper lets client-go reach the connections, to close idle ones.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return t.next.RoundTrip(request)
	}

	left, err := t.fence.timeLeft()
	if errors.Is(err, errNotLeading) && request.Context().Value(everyReplicaKey{}) != nil {
		return t.next.RoundTrip(request)
	}
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}

	if t.toAPIServer && !podProxy.MatchString(request.URL.Path) {
		request = withServerTimeout(request, left)
	}
	return t.sendUntilClosed(request)
}

// withServerTimeout has the API server give a write up at the end of the term. A frozen process cannot cancel it.
func withServerTimeout(request *http.Request, left time.Duration) *http.Request {
	request = request.Clone(request.Context())
	query := request.URL.Query()
	query.Set("timeout", left.String())
	request.URL.RawQuery = query.Encode()
	return request
}

// sendUntilClosed sets no fixed deadline, because a first Serve config can take Ray longer than one term.
func (t transport) sendUntilClosed(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	stopWatching := context.AfterFunc(t.fence.closed, cancel)
	defer stopWatching()

	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancellingBody{ReadCloser: response.Body, cancel: cancel}
	return response, nil
}

// cancellingBody frees a request's context once its answer has been read.
type cancellingBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b cancellingBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
