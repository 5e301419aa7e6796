package raycluster

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/heliostat/heliostat/test/fixture"
)

func TestWhatAnUpdateSwaps(t *testing.T) {
	rolling := fixture.Rolling("1", "0")
	outdated := pods{pod("h"), pod("w0", stale), pod("w1", stale)}
	type counts = map[string]int
	for name, test := range map[string]struct {
		spec    edits
		pods    pods
		oldPods []string
		newPods counts
	}{
		"Recreate": {
			spec: edits{fixture.Recreate}, pods: outdated,
			oldPods: []string{"h", "w0", "w1"}, newPods: counts{"headgroup": 1, "small": 2},
		},
		"pods that are lacking already": {
			spec: edits{fixture.Recreate, fixture.Replicas(9)}, pods: outdated,
			oldPods: []string{"h", "w0", "w1"}, newPods: counts{"headgroup": 1, "small": 2},
		},
		"the autoscaler needs one": {
			spec: edits{fixture.Recreate, fixture.Autoscaler("")}, pods: outdated,
			oldPods: []string{"h", "w0", "w1"}, newPods: counts{"headgroup": 1, "small": 1},
		},
		"rolling": {
			spec: edits{rolling}, pods: outdated,
			oldPods: []string{"w0", "w1"}, newPods: counts{"small": 2},
		},
		"a surge has made one": {
			spec: edits{fixture.Rolling("0", "1")}, pods: append(pods{pod("w2")}, outdated...),
			oldPods: []string{"w0", "w1"}, newPods: counts{"small": 1},
		},
		"the head rolls": {
			spec: edits{rolling, fixture.Redis("redis")}, pods: pods{pod("h", stale), pod("w0"), pod("w1")},
			oldPods: []string{"h"}, newPods: counts{"headgroup": 1},
		},
	} {
		s := scene(append(edits{fixture.Replicas(2)}, test.spec...), test.pods)
		plan := planPods(s)
		require.True(t, plan.tryFirst, name)
		got := s.swapOf(plan)
		maps.DeleteFunc(got.newPods, func(_ string, count int) bool { return count == 0 })
		assert.Equal(t, test.oldPods, sets.List(got.oldPods), name)
		assert.Equal(t, test.newPods, got.newPods, name)
	}
}
