package demand

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

type list = []rayv1.DemandStatus

var (
	noGPU  = rayv1.DemandStatus{Reason: "NoSuchResource", Wants: "{GPU: 1}", JobID: "a", Message: "1 task wants it", Cure: "Add it."}
	queued = rayv1.DemandStatus{Reason: "WaitingForResources", Wants: "{CPU: 1}", Message: "2 tasks wait"}
)

func atLimit(wants string) rayv1.DemandStatus {
	return rayv1.DemandStatus{Reason: "GroupAtMaximum", Wants: wants}
}

func recounted(d rayv1.DemandStatus) rayv1.DemandStatus {
	d.Message = "9 tasks"
	return d
}

func TestChangesOfDemands(t *testing.T) {
	tests := map[string]struct {
		before, after list
		urgent, event bool
	}{
		"the first":              {after: list{queued}, urgent: true, event: true},
		"the last goes":          {before: list{queued}, urgent: true},
		"a count":                {before: list{noGPU, queued}, after: list{recounted(noGPU), recounted(queued)}},
		"one more wait":          {before: list{noGPU}, after: list{noGPU, queued}},
		"an impossible one":      {before: list{queued}, after: list{noGPU, queued}, urgent: true, event: true},
		"one more at a limit":    {before: list{atLimit("{CPU: 1}")}, after: list{atLimit("{CPU: 1}"), atLimit("{CPU: 2}")}},
		"an impossible one goes": {before: list{noGPU, queued}, after: list{queued}, urgent: true},
	}
	for name, test := range tests {
		assert.Equal(t, test.urgent, IsUrgent(test.before, test.after), name)
		assert.Equal(t, test.event, Begun(test.before, test.after) != nil, name)
	}
}

func TestSummarize(t *testing.T) {
	assert.Nil(t, Summarize(nil))
	assert.Equal(t, "2 tasks wait.", Summarize(list{queued}).Message)
	assert.Equal(t, "1 task wants it. Add it. `kubectl describe` shows 1 more demand.", Summarize(list{noGPU, queued}).Message)
}
