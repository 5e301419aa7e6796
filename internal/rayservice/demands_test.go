package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestDemandsOnlyDescribeAService(t *testing.T) {
	for reason, want := range map[string]struct {
		summary  string
		warnings []string
	}{
		"NoSuchResource":    {summary: "NoSuchResource", warnings: []string{"NoSuchResource"}},
		"GroupAtMaximum":    {summary: "Serving", warnings: []string{"GroupAtMaximum"}},
		"WaitingForWorkers": {summary: "Serving"},
	} {
		s := snapshotOf(1, fixture.Failover).with(madeFrom("old", fixture.Failover), nil)
		s.endpoints = map[string]int32{s.service.Name: 1}
		s.service.Status = *planService(s, nil).status
		calm := planService(s, nil)

		s.active.Status.Demands = []rayv1.DemandStatus{{Reason: reason, Message: "1 replica wants a GPU"}}
		p := planService(s, nil)
		assert.Equal(t, reason, reasonOf(p, rayv1.ConditionDemandsUnmet))
		assert.Equal(t, want.summary, p.status.Reason)
		assert.Equal(t, want.warnings, warningsOf(p))
		assert.Subset(t, p.status.Conditions, calm.status.Conditions)
		assert.Len(t, p.status.Conditions, len(calm.status.Conditions)+1)
		assert.Nil(t, p.create)

		s.service.Status = *p.status
		again := planService(s, nil)
		assert.Equal(t, p.status, again.status)
		assert.Empty(t, again.events)

		s.active.Status.Demands = nil
		assert.Equal(t, calm.status, planService(s, nil).status)
	}
}
