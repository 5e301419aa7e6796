package apiserver

import (
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/util/net"
)

// warn adds a Warning header, as Kubernetes does. Text that no header can hold is left out.
func warn(w http.ResponseWriter, format string, args ...any) {
	const miscellaneous = 299
	if header, err := net.NewWarningHeader(miscellaneous, "-", fmt.Sprintf(format, args...)); err == nil {
		w.Header().Add("Warning", header)
	}
}
