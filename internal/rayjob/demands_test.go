package rayjob

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestAJobShowsItsOwnDemands(t *testing.T) {
	demanding := func(reason, job string) edit {
		return func(s *snapshot) { s.cluster.Status.Demands = []rayv1.DemandStatus{{Reason: reason, JobID: job}} }
	}
	selects := func(s *snapshot) {
		shared(s)
		s.job.Spec.RayClusterSpec = nil
		s.job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: s.cluster.Name}
	}
	tests := map[string]struct {
		edits edits
		// unmet is the reason of DemandsUnmet, and complete that of Complete.
		unmet    string
		complete string
	}{
		"none":                  {complete: "Running"},
		"on its own cluster":    {edits: edits{demanding("NoSuchResource", "")}, unmet: "NoSuchResource", complete: "NoSuchResource"},
		"a group at its limit":  {edits: edits{demanding("GroupAtMaximum", "id")}, unmet: "GroupAtMaximum", complete: "GroupAtMaximum"},
		"an ordinary wait":      {edits: edits{demanding("WaitingForResources", "id")}, unmet: "WaitingForResources", complete: "Running"},
		"on a shared cluster":   {edits: edits{selects, demanding("ClusterFull", "id")}, unmet: "ClusterFull", complete: "ClusterFull"},
		"another job's":         {edits: edits{selects, demanding("NoSuchResource", "other")}, complete: "Running"},
		"nobody's, when shared": {edits: edits{selects, demanding("NoSuchResource", "")}, complete: "Running"},
		"once it has ended":     {edits: edits{demanding("NoSuchResource", "id"), says("SUCCEEDED")}, complete: "Complete"},
	}
	for name, test := range tests {
		conditions := planJob(running(test.edits)).status.Conditions
		reasonOf := map[string]string{}
		for _, condition := range conditions {
			reasonOf[condition.Type] = condition.Reason
		}
		assert.Equal(t, test.unmet, reasonOf[rayv1.ConditionDemandsUnmet], name)
		assert.Equal(t, test.complete, reasonOf[rayv1.ConditionComplete], name)
		assert.Nil(t, meta.FindStatusCondition(conditions, rayv1.ConditionStalled), name)
	}
}
