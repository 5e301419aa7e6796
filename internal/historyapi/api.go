// Package historyapi has what the recorder's routes and their clients agree on. docs/apiserver.md lists the routes.
package historyapi

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Port is where the recorder serves HTTPS.
const Port = 8443

// The headers of requests and answers.
const (
	// TicketHeader carries a ticket. Kubernetes' proxy would drop Authorization.
	TicketHeader = "X-History-Ticket"
	// FormatHeader is on every answer of the recorder, and so tells them from those of Kubernetes' proxy.
	FormatHeader = "X-History-Format"
	// SizeHeader has the size of the whole file.
	SizeHeader = "X-File-Size"
	// OffsetHeader has the offset in the file at which the answer starts.
	OffsetHeader = "X-File-Offset"
)

// The reasons that history adds to those of Kubernetes.
const (
	// NoHistory comes with 404: history is off, or nothing has run in the namespace.
	NoHistory metav1.StatusReason = "NoHistory"
	// BadTicket comes with 403. The recorder has then renewed the Secret, so a client reads it again.
	BadTicket metav1.StatusReason = "BadTicket"
	// NeedsOutputTicket comes with 403, when an output file is asked for with the ticket of RecordsSecret.
	NeedsOutputTicket metav1.StatusReason = "NeedsOutputTicket"
)

// Failure makes an error that is answered as a Kubernetes Status.
func Failure(code int32, reason metav1.StatusReason, format string, args ...any) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"},
		Status:   metav1.StatusFailure,
		Code:     code,
		Reason:   reason,
		Message:  fmt.Sprintf(format, args...),
	}}
}

// Match is a line of a file that has the text which was searched for.
type Match struct {
	// Line counts from 1.
	Line int64 `json:"line"`
	// Offset is where Text starts in the file.
	Offset int64 `json:"offset"`
	// Text is the line, or of a long line the part around the match.
	Text string `json:"text"`
}
