package apiserver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// defaultPatience is how long a body may pause, and how long a caller may leave an answer unread.
	defaultPatience = 20 * time.Second
	// slowestRate is in bytes a second. One time limit could not suit both a manifest and an upload of 100 MiB.
	slowestRate = 16 << 10
	// drainTime is how long net/http may wait for the rest of a body that nobody has read.
	drainTime = time.Second
)

func hasBody(request *http.Request) bool { return request.ContentLength != 0 }

// paced ends a request whose body stalls or trickles. Once the body has arrived, the answer may take any time.
func (s *server) paced(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !hasBody(request) {
			next.ServeHTTP(w, request)
			return
		}

		// On a connection that it means to keep, net/http waits for the body before it sends a refusal.
		if request.ProtoMajor == 1 {
			w.Header().Set("Connection", "close")
		}

		ctx, cancel := context.WithCancelCause(request.Context())
		defer cancel(nil)
		body := &pacedBody{
			ReadCloser: request.Body,
			connection: http.NewResponseController(w),
			cancel:     cancel,
			patience:   s.patience,
			start:      time.Now(),
		}
		body.timer = time.AfterFunc(s.patience, body.expire)
		defer body.abandon()

		request = request.WithContext(ctx)
		request.Body = body
		next.ServeHTTP(w, request)
	})
}

// keepConnection undoes paced's precaution, for a body that is accepted.
func keepConnection(w http.ResponseWriter) { w.Header().Del("Connection") }

// pacedBody goes by a timer, because a read deadline alone would miss an upload that Ray has stopped reading.
type pacedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	cancel     context.CancelCauseFunc
	patience   time.Duration
	start      time.Time
	timer      *time.Timer

	lock     sync.Mutex
	received int64
	// over is set once the body has arrived, expired or been abandoned. The connection is then left alone.
	over bool
}

func (b *pacedBody) Read(buffer []byte) (int, error) {
	count, err := b.ReadCloser.Read(buffer)

	b.lock.Lock()
	defer b.lock.Unlock()
	b.received += int64(count)
	if err == io.EOF {
		b.over = true
		b.timer.Stop()
	}
	if !b.over {
		earned := time.Duration(b.received) * time.Second / slowestRate
		lead := earned - time.Since(b.start)
		b.timer.Reset(b.patience + min(lead, 0))
	}
	return count, err
}

func (b *pacedBody) expire() {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.over {
		return
	}

	b.over = true
	b.cancel(&apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure,
		Code:   http.StatusRequestTimeout,
		Reason: metav1.StatusReasonTimeout,
		Message: fmt.Sprintf("the body came too slowly: send at least %d KiB a second, with no pause of %s",
			slowestRate>>10, b.patience),
	}})
	_ = b.connection.SetReadDeadline(time.Now())
}

func (b *pacedBody) abandon() {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.over {
		return
	}

	b.over = true
	b.timer.Stop()
	_ = b.connection.SetReadDeadline(time.Now().Add(drainTime))
}
