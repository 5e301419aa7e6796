package historyserver

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/historystore"
)

const (
	// patience is how long a caller may take over an answer in JSON, or leave a file unread.
	patience = time.Minute
	// smallAnswer is the size up to which an answer waits for its caller without keeping a place among the loads.
	smallAnswer = 128 << 10
)

// loaded makes a route of a function that loads a value into memory.
func (s *server) loaded(load func(context.Context, call) (any, error)) route {
	return func(ctx context.Context, w http.ResponseWriter, c call) error {
		leave, err := s.loads.enter(ctx, c.key.Namespace)
		if err != nil {
			return err
		}
		defer leave()

		value, err := load(ctx, c)
		if err != nil {
			return err
		}
		body, err := json.Marshal(value)
		if err != nil {
			return err
		}
		if len(body) <= smallAnswer {
			leave()
		}
		writeJSON(w, http.StatusOK, body)
		return nil
	}
}

func writeJSON(w http.ResponseWriter, code int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(code)
	_, _ = impatientWriter{w}.Write(body) // a write fails only when the caller has gone
}

// impatientWriter gives up on a caller who has stopped reading.
type impatientWriter struct{ http.ResponseWriter }

func (w impatientWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(patience))
	return w.ResponseWriter.Write(data)
}

func badRequest(format string, args ...any) error {
	return historyapi.Failure(http.StatusBadRequest, metav1.StatusReasonBadRequest, format, args...)
}

func notFound(format string, args ...any) error {
	return historyapi.Failure(http.StatusNotFound, metav1.StatusReasonNotFound, format, args...)
}

// fail answers with a Kubernetes Status.
func fail(w http.ResponseWriter, err error) {
	status := explain(err).Status()
	status.TypeMeta = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	body, _ := json.Marshal(status) // a Status has only plain values
	writeJSON(w, int(status.Code), body)
}

func explain(err error) *apierrors.StatusError {
	if known, isKnown := errors.AsType[*apierrors.StatusError](err); isKnown {
		return known
	}

	switch {
	case errors.Is(err, historystore.ErrNotFound):
		return historyapi.Failure(http.StatusNotFound, metav1.StatusReasonNotFound, "%v", historystore.ErrNotFound)
	case errors.Is(err, historystore.ErrNewerFormat):
		return historyapi.Failure(http.StatusConflict, metav1.StatusReasonConflict, "%v", historystore.ErrNewerFormat)
	default:
		// A bucket's error can have its address and account, which are not for every user to see.
		slog.Error("Cannot read the history", "error", err)
		return apierrors.NewServiceUnavailable("the recorder cannot read its storage: try again, or ask an administrator to look at its log")
	}
}
