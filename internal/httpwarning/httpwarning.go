// Package httpwarning tells an HTTP caller of something that does not fail the request.
package httpwarning

import (
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/util/net"
)

// Add adds a Warning header, as Kubernetes does. Text that no header can hold is left out.
func Add(headers http.Header, format string, args ...any) {
	const miscellaneous = 299
	if header, err := net.NewWarningHeader(miscellaneous, "-", fmt.Sprintf(format, args...)); err == nil {
		headers.Add("Warning", header)
	}
}
