package apiserver

import (
	"net/http"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// answerBuffer is how much of one answer waits here for a slow caller. HTTP/2's default is 4 MiB.
const answerBuffer = 64 << 10

// withSmallBuffers makes Kubernetes wait for a slow caller, so that an answer does not pile up in this process.
func withSmallBuffers(connection *rest.Config) *rest.Config {
	connection = rest.CopyConfig(connection)

	// client-go shares a transport among equal configs, unless they name a proxy function.
	if connection.Proxy == nil {
		connection.Proxy = http.ProxyFromEnvironment
	}
	connection.Wrap(func(outer http.RoundTripper) http.RoundTripper {
		shrinkBuffers(outer)
		return outer
	})
	return connection
}

func shrinkBuffers(transport http.RoundTripper) {
	switch transport := transport.(type) {
	case *http.Transport:
		transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: answerBuffer}
	case utilnet.RoundTripperWrapper:
		shrinkBuffers(transport.WrappedRoundTripper())
	}
}

// impatientWriter gives up on a caller who has stopped reading. Between writes, any time may pass.
type impatientWriter struct {
	http.ResponseWriter
	patience time.Duration
}

// Write also flushes, so that a watch's events go out at once.
func (w impatientWriter) Write(data []byte) (int, error) {
	connection := http.NewResponseController(w.ResponseWriter)
	_ = connection.SetWriteDeadline(time.Now().Add(w.patience))
	defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()

	count, err := w.ResponseWriter.Write(data)
	if err != nil {
		return count, err
	}
	return count, connection.Flush()
}

// Unwrap lets a WebSocket take the connection over.
func (w impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Flush is what gRPC asks of a writer.
func (w impatientWriter) Flush() { _, _ = w.Write(nil) }
