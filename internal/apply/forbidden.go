package apply

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// lacksRight tells a refusal by authorization from one by admission, which has the same code.
func lacksRight(err error, verb string) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot "+verb+" resource")
}

// GrantsTooMuch reports whether a Role was refused because it has a right that the operator lacks.
func GrantsTooMuch(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "permissions not currently held")
}
