package raypoll

import (
	"net/http"
	"strings"

	"github.com/heliostat/heliostat/internal/metrics"
	"github.com/heliostat/heliostat/internal/ray"
)

// measuredClient gives a client whose calls count in the operator's metrics.
func measuredClient(through *http.Client, dashboard ray.Dashboard) ray.Client {
	return ray.Client{HTTP: through, Dashboard: dashboard, Measure: measure}
}

func measure(call ray.Call) {
	metrics.RayRequests.WithLabelValues(apiLabel(call), outcomeLabel(call)).Observe(call.Took.Seconds())
}

func apiLabel(call ray.Call) string {
	switch {
	case strings.HasPrefix(call.Path, "/api/jobs"):
		return "jobs"
	case strings.HasPrefix(call.Path, "/api/serve"):
		return "serve"
	case strings.HasPrefix(call.Path, "/api/v0"):
		return "state"
	case strings.HasPrefix(call.Path, "/-/"):
		return "probe"
	default:
		return "other"
	}
}

func outcomeLabel(call ray.Call) string {
	switch call.Code {
	case 0:
		return "unreachable"
	case http.StatusOK:
		return "ok"
	default:
		return "refused"
	}
}
