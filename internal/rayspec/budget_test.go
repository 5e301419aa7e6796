package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRollingBudgetOfTenReplicas(t *testing.T) {
	for spec, want := range map[string]struct{ unavailable, surge int }{
		`{}`: {unavailable: 1},
		`upgradeStrategy: {maxUnavailable: 25%, maxSurge: 25%}`: {unavailable: 2, surge: 3},
		`upgradeStrategy: {maxUnavailable: 0, maxSurge: 1}`:     {surge: 1},
		`upgradeStrategy: {maxUnavailable: 5%}`:                 {unavailable: 1},
		`upgradeStrategy: {maxUnavailable: 99}`:                 {unavailable: 10},

		`{enableInTreeAutoscaling: true, upgradeStrategy: {maxUnavailable: 0, maxSurge: 2}}`: {unavailable: 1},

		`{headGroupSpec: {template: {metadata: {labels: {kueue.x-k8s.io/podset: head}}}},
          upgradeStrategy: {maxUnavailable: 0, maxSurge: 2}}`: {unavailable: 1},
	} {
		unavailable, surge := RollingBudget(parseSpec(t, spec), 10)
		assert.Equal(t, want.unavailable, unavailable, spec)
		assert.Equal(t, want.surge, surge, spec)
	}
}

func TestLeastAvailable(t *testing.T) {
	for budget, want := range map[string]struct{ head, workers int }{
		`{}`: {head: 1, workers: 9},
		`{protectHead: false, maxUnavailable: 25%}`:               {workers: 7},
		`{workerGroups: [{groupName: g, maxUnavailable: 0}]}`:     {head: 1, workers: 10},
		`{workerGroups: [{groupName: other, maxUnavailable: 0}]}`: {head: 1, workers: 9},
	} {
		spec := parseSpec(t, "workerGroupSpecs: [{groupName: g, replicas: 5, numOfHosts: 2}]\ndisruptionBudget: "+budget)
		assert.Equal(t, want.head, Head(spec).LeastAvailable(spec), budget)
		assert.Equal(t, want.workers, Workers(spec)[0].LeastAvailable(spec), budget)
	}
}
