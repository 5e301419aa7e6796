package raycluster

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestHugeReplicaIsSplitBetweenPasses(t *testing.T) {
	plan := planPods(scene(edits{fixture.Hosts(4096)}, pods{pod("h")}))
	require.Len(t, plan.creations[0].replicas, 1)
	assert.Len(t, plan.creations[0].replicas[0].hosts, podsPerPass)
	assert.Equal(t, now, plan.alarm.Next)

	s := scene(edits{fixture.Hosts(4096)}, pods{pod("h"), pod("w0.0")})
	s.unfinished.Insert("r0")
	plan = planPods(s)
	assert.Empty(t, plan.deletions)
	require.Len(t, plan.creations[0].replicas, 1)
	rest := plan.creations[0].replicas[0]
	assert.Equal(t, "r0", rest.name)
	assert.Equal(t, 1, rest.hosts[0])
	assert.Len(t, rest.hosts, podsPerPass)
	assert.Equal(t, now, plan.alarm.Next)
}

func TestLargePodCountsAsSeveral(t *testing.T) {
	large := func(c *rayv1.RayCluster) {
		c.Spec.WorkerGroupSpecs[0].Template.Annotations = map[string]string{"a": strings.Repeat("x", 4*ordinaryPodSize)}
	}
	plan := planPods(scene(edits{fixture.Hosts(4096), large}, pods{pod("h")}))
	assert.Len(t, plan.creations[0].replicas[0].hosts, podsPerPass/5)
}
