package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/apiv1"
)

// reply answers with JSON. It returns nil, so that a route can end with it.
func reply(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // a write fails only when the caller has gone
	return nil
}

func badRequest(format string, args ...any) error {
	return apierrors.NewBadRequest(fmt.Sprintf(format, args...))
}

// fail answers with a Kubernetes Status, whoever the error is from. The v1 API has its own form for that.
func fail(w http.ResponseWriter, request *http.Request, err error) {
	status := statusOf(reasonFor(request, err))
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	if status.Code == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if apiv1.Handles(request) {
		apiv1.Refuse(w, request, status)
		return
	}

	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

// reasonFor prefers the reason for which this server has ended a request to the error that followed from it.
func reasonFor(request *http.Request, err error) error {
	if reason, ended := errors.AsType[*apierrors.StatusError](context.Cause(request.Context())); ended {
		return reason
	}
	return err
}

func statusOf(err error) metav1.Status {
	status := bareStatusOf(err)
	status.Kind = "Status"
	status.APIVersion = "v1"
	return status
}

func bareStatusOf(err error) metav1.Status {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return apierrors.NewRequestEntityTooLargeError("the limit is 3 MiB, and 100 MiB for a call to Ray").Status()
	}

	var known apierrors.APIStatus
	if errors.As(err, &known) {
		return known.Status()
	}
	return metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusBadGateway,
		Reason:  metav1.StatusReasonInternalError,
		Message: "Kubernetes or Ray could not be asked: " + err.Error(),
	}
}
