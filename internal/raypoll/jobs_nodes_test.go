package raypoll

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSilenceAboutDeadNodesIsNotTakenForNone(t *testing.T) {
	for name, test := range map[string]struct {
		nodes   http.HandlerFunc
		unknown bool
	}{
		"hangs":         {nodes: hang, unknown: true},
		"fails":         {nodes: unavailable, unknown: true},
		"lacks the API": {nodes: http.NotFound},
	} {
		synctest.Test(t, func(t *testing.T) {
			poller, head := jobPoller(t)
			mux := http.NewServeMux()
			mux.Handle("/", head.ray())
			mux.Handle("/api/v0/nodes", test.nodes)
			head.answerWith(mux)

			poller.Follow(key, submitOrder())
			pass(2 * time.Minute)
			report := poller.Latest(key, submitOrder())
			assert.Equal(t, "FAILED", report.Job.Status, name)
			assert.Equal(t, test.unknown, report.DeadNodesUnknown, name)
		})
	}
}
