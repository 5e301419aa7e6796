package fake

import (
	"net/http"
	"strings"
)

// ClusterStatus answers /api/cluster_status as a head under autoscaler v2 does, with lines such as "1.0/2.0 CPU".
func ClusterStatus(usage ...string) http.HandlerFunc {
	text := `======== Autoscaler status: 2026-01-01 00:00:00.000000 ========
Node status
---------------------------------------------------------------
Active:
 1 headgroup
Idle:
 (no idle nodes)
Pending:
 (no pending nodes)
Recent failures:
 (no failures)

Resources
---------------------------------------------------------------
Total Usage:
 ` + strings.Join(usage, "\n ") + `

From request_resources:
 (none)
Pending Demands:
 {'CPU': 1.0}: 3+ pending tasks/actors`

	return func(w http.ResponseWriter, request *http.Request) {
		data := map[string]any{"clusterStatus": nil}
		if request.URL.Query().Get("format") == "1" {
			data["clusterStatus"] = text
		}
		writeJSON(w, map[string]any{"result": true, "msg": "Got formatted cluster status.", "data": data})
	}
}
