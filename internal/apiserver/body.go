package apiserver

import (
	"bytes"
	"io"
	"net/http"

	"github.com/heliostat/heliostat/internal/workdir"
)

const (
	// maxBody is Kubernetes' own limit for an object.
	maxBody = 3 << 20

	// requestCost is the memory that a request holds apart from its body: goroutines, clients and buffers.
	requestCost = 128 << 10
	// streamCost is the most that HTTP/2's buffers hold, on both sides, of a body that is passed on as it arrives.
	streamCost = 2 << 20
)

// readBody reads a whole body, within the caller's share of memory.
func readBody(w http.ResponseWriter, request *http.Request, c *caller) ([]byte, error) {
	if !hasBody(request) {
		return nil, nil
	}
	if request.ContentLength > maxBody {
		return nil, &http.MaxBytesError{}
	}

	source := http.MaxBytesReader(w, request.Body, maxBody)
	if request.ContentLength < 0 {
		source = reservingReader{ReadCloser: source, memory: c.memory}
	}
	announced := max(request.ContentLength, 0)
	if err := c.memory.grow(requestCost + announced); err != nil {
		return nil, err
	}

	body := bytes.NewBuffer(make([]byte, 0, announced+bytes.MinRead))
	if _, err := body.ReadFrom(source); err != nil {
		return nil, err
	}
	keepConnection(w)
	return body.Bytes(), nil
}

// reservingReader reserves memory for a body of unknown length as it arrives.
type reservingReader struct {
	io.ReadCloser
	memory *reservation
}

func (r reservingReader) Read(buffer []byte) (int, error) {
	count, err := r.ReadCloser.Read(buffer)

	// A buffer doubles when it is full.
	if refusal := r.memory.grow(2 * int64(count)); refusal != nil {
		return count, refusal
	}
	return count, err
}

// streamBody readies a body for Ray, which is passed on as it arrives.
func streamBody(w http.ResponseWriter, request *http.Request, c *caller) error {
	if !hasBody(request) {
		return nil
	}
	if request.ContentLength > workdir.MaxSize {
		return &http.MaxBytesError{}
	}

	buffered := int64(streamCost)
	if request.ContentLength > 0 {
		buffered = min(2*request.ContentLength, streamCost)
	}
	if err := c.memory.grow(requestCost + buffered); err != nil {
		return err
	}

	request.Body = http.MaxBytesReader(w, request.Body, workdir.MaxSize)
	keepConnection(w)
	return nil
}

// replaceBody sets what forward will send.
func replaceBody(request *http.Request, body []byte) {
	// GetBody lets the transport send a request again that Kubernetes turned away unread, while closing a connection.
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(body))
	request.TransferEncoding = nil
}
