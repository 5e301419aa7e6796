package historyclient

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/historyapi"
)

// Test for these with errors.Is. A refusal is also a Kubernetes Status, so apierrors.IsForbidden and the like work.
var (
	// ErrNoHistory is for a namespace in which history is off, or nothing has run.
	ErrNoHistory = errors.New("there is no history")
	// ErrNotFound is for a record or file that is not stored.
	ErrNotFound = errors.New("it is not in the history")
)

const maxStatusSize = 16 << 10

// absence is a Status that is also ErrNoHistory or ErrNotFound.
type absence struct {
	*apierrors.StatusError
	kind error
}

func (a absence) Unwrap() []error { return []error{a.StatusError, a.kind} }

func noHistory(namespace, why string) error {
	status := historyapi.Failure(http.StatusNotFound, historyapi.NoHistory, "the namespace %s has no history: %s", namespace, why)
	return absence{StatusError: status, kind: ErrNoHistory}
}

func notFound(format string, args ...any) error {
	status := historyapi.Failure(http.StatusNotFound, metav1.StatusReasonNotFound, format, args...)
	return absence{StatusError: status, kind: ErrNotFound}
}

func forbidden(format string, args ...any) error {
	return historyapi.Failure(http.StatusForbidden, metav1.StatusReasonForbidden, format, args...)
}

func unavailable(format string, args ...any) error {
	return historyapi.Failure(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, format, args...)
}

// recorderRefusal reads the Status with which the recorder has answered.
func recorderRefusal(response *http.Response) error {
	var status metav1.Status
	err := json.NewDecoder(io.LimitReader(response.Body, maxStatusSize)).Decode(&status)

	// The recorder never answers 401, which would sign a user out of the console.
	code := response.StatusCode
	if err != nil || code < http.StatusBadRequest || code == http.StatusUnauthorized {
		return unavailable("the recorder's answer, with the code %d, cannot be read", code)
	}
	if code == http.StatusNotFound {
		return notFound("%s", status.Message)
	}

	refusal := historyapi.Failure(int32(code), status.Reason, "%s", status.Message) //nolint:gosec // it has three digits
	refusal.ErrStatus.Details = status.Details
	return refusal
}

// proxyRefusal explains an answer that is not the recorder's. It leaves out the body, which may be any Service's.
func proxyRefusal(code int, namespace string, ticket historyapi.Ticket) error {
	// Turning history off removes the Service and the right to call it, and leaves the Secrets to expire.
	isAbandoned := code == http.StatusForbidden && time.Now().After(ticket.Expires)

	switch {
	case code == http.StatusNotFound || isAbandoned:
		return noHistory(namespace, "the recorder has been removed. The chart's value history.enabled turns it on")
	case code == http.StatusForbidden:
		return forbidden("you may not get services/proxy of the recorder, %s: history has been turned off, "+
			"or none of your groups is in the chart's value history.callerGroups", ticket.Service)
	default:
		return unavailable("the recorder, behind the Service %s, is not answering (code %d): "+
			"try again, or ask an administrator to look at its pod", ticket.Service, code)
	}
}
