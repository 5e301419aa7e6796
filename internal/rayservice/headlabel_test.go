package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
)

func TestNewHeadTakesNoRequestsFromWorkersUntilItCanAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		application string
		readyPods   int
		admitted    bool
	}{
		"workers serve alone":  {"DEPLOYING", 1, false},
		"the application runs": {"RUNNING", 1, true},
		"nothing else serves":  {"DEPLOYING", 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := snapshotOf(1).with(madeFrom("old"), nil)
			s.active.head.Labels[rayv1.LabelServe] = "false"
			s.active.readyPods = c.readyPods
			s.active.report.ProxyHealthy = new(true)
			s.active.report.Applications = map[string]ray.Application{"hello": {Status: c.application}}

			var want []headLabel
			if c.admitted {
				want = []headLabel{{pod: s.active.head, value: "true"}}
			}
			assert.Equal(t, want, planService(s, nil).labels)
		})
	}
}
