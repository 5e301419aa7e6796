// Package admission checks what the API server really stores. A mutating webhook or an admission policy can take
// from an object what the operator finds it by, and the operator would then make another, without end.
package admission

import (
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/reasons"
)

// These phrases tell this package's errors from others, even after a caller has kept only their text.
const (
	changedPhrase = "an admission policy or webhook changes "
	deletedPhrase = "something deletes each new "
)

// ChangedError says that admission has changed fields of an object. It gives no values: those can be secret, and
// can differ at each try.
func ChangedError(kind string, fields []string) error {
	return answered(fmt.Sprintf("%s%s of the %s: make it leave that as the operator sends it",
		changedPhrase, ListFields(fields), kind))
}

// DeletedError says that objects of a kind are deleted as soon as they are made.
func DeletedError(kind string) error {
	return answered(fmt.Sprintf("%s%s within %s, so the next one waits: find the controller or clean-up policy "+
		"in the API server's audit log, and stop it", deletedPhrase, kind, ShortLife))
}

// answered makes an error that callers take for a definite answer, and not for a request that may have been lost.
func answered(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusFailedDependency,
		Message: message,
	}}
}

// ListFields names the first few.
func ListFields(fields []string) string {
	const shown = 4
	if len(fields) > shown {
		return fmt.Sprintf("%s and %d more fields", strings.Join(fields[:shown], ", "), len(fields)-shown)
	}
	return strings.Join(fields, ", ")
}

// Reason gives the reason for an error of this package. It is empty for any other.
func Reason(err error) string {
	switch {
	case err == nil:
		return ""
	case strings.Contains(err.Error(), changedPhrase):
		return reasons.ChangedByAdmission
	case strings.Contains(err.Error(), deletedPhrase):
		return reasons.DeletedAtOnce
	}
	return ""
}
