package apiv1

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/clip"
)

// maxMessage keeps an error within what gRPC's clients take in a trailer.
const maxMessage = 2 << 10

var codesByHTTPStatus = map[int32]codes.Code{
	http.StatusBadRequest:            codes.InvalidArgument,
	http.StatusUnauthorized:          codes.Unauthenticated,
	http.StatusForbidden:             codes.PermissionDenied,
	http.StatusNotFound:              codes.NotFound,
	http.StatusRequestTimeout:        codes.DeadlineExceeded,
	http.StatusConflict:              codes.Aborted,
	http.StatusGone:                  codes.OutOfRange,
	http.StatusRequestEntityTooLarge: codes.InvalidArgument,
	http.StatusUnprocessableEntity:   codes.InvalidArgument,
	http.StatusTooManyRequests:       codes.ResourceExhausted,
	http.StatusBadGateway:            codes.Unavailable,
	http.StatusServiceUnavailable:    codes.Unavailable,
	http.StatusGatewayTimeout:        codes.DeadlineExceeded,
}

func codeOf(refusal metav1.Status) codes.Code {
	if refusal.Reason == metav1.StatusReasonAlreadyExists {
		return codes.AlreadyExists
	}
	if code, isKnown := codesByHTTPStatus[refusal.Code]; isKnown {
		return code
	}
	return codes.Internal
}

// statusOf gives any error of a method its code.
func statusOf(ctx context.Context, err error) *status.Status {
	if fault, isFault := errors.AsType[*convert.Fault](err); isFault {
		return newStatus(codes.InvalidArgument, fault.Error())
	}
	if refusal, isRefusal := errors.AsType[*apierrors.StatusError](err); isRefusal {
		return newStatus(codeOf(refusal.Status()), err.Error())
	}
	if coded, isCoded := status.FromError(err); isCoded {
		return newStatus(coded.Code(), coded.Message())
	}
	if ctx.Err() != nil {
		return newStatus(status.FromContextError(ctx.Err()).Code(), "Kubernetes or Ray did not answer in time: try again")
	}
	return newStatus(codes.Unavailable, "Kubernetes or Ray could not be asked: "+err.Error())
}

func newStatus(code codes.Code, message string) *status.Status {
	return status.New(code, strings.ToValidUTF8(clip.Text(message, maxMessage), "?"))
}

// Refuse answers a request that will not reach Serve, in the form that its caller expects.
func Refuse(w http.ResponseWriter, request *http.Request, refusal metav1.Status) {
	answer := newStatus(codeOf(refusal), refusal.Message)
	if IsGRPC(request) {
		w.Header().Set("Content-Type", grpcContentType)
		w.Header().Set("Grpc-Status", strconv.Itoa(int(answer.Code())))
		w.Header().Set("Grpc-Message", url.PathEscape(answer.Message()))
		return
	}

	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(refusal.Code))
	_ = json.NewEncoder(w).Encode(map[string]any{"code": answer.Code(), "message": answer.Message()})
}
