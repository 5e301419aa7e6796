package rayjob

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
)

func TestPodGroup(t *testing.T) {
	volcano := func(s *snapshot) { s.config.BatchScheduler = config.Volcano }
	exists := func(s *snapshot) { s.podGroup = optional.ObjectOf(desired.VolcanoGroupKind) }
	clusterGoing := func(s *snapshot) { s.cluster.DeletionTimestamp = ago(0) }
	clusterSuspended := func(s *snapshot) { s.cluster.Spec.Suspend = new(true) }

	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"another scheduler":       {nil, ""},
		"before the cluster":      {edits{volcano, initializing, noCluster, noSubmitter}, "apply"},
		"running":                 {edits{volcano, exists}, "apply"},
		"a cluster that is kept":  {edits{volcano, exists, complete}, "apply"},
		"a shared cluster":        {edits{volcano, shared}, ""},
		"a suspended cluster":     {edits{volcano, exists, complete, clusterSuspended}, "delete"},
		"a cluster that is going": {edits{volcano, exists, complete, clusterGoing}, "delete"},
		"after the cluster":       {edits{volcano, exists, complete, noCluster}, "delete"},
		"deleted already":         {edits{volcano, complete, noCluster}, ""},
		"undecodable":             {edits{volcano, exists, undecodable, noCluster}, ""},
	} {
		p := planJob(running(test.edits))
		assert.Equal(t, test.want == "apply", p.applyPodGroup != nil, name)
		assert.Equal(t, test.want == "delete", p.deletePodGroup, name)
	}
}
