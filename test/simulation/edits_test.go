package simulation

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// manyEdits changes a service faster than its clusters start.
func manyEdits(r *run) func() {
	const edits = 8
	r.Create(fixture.Service(version("0")))
	r.AwaitServing()

	for i := 1; i <= edits; i++ {
		r.EditService(version(fmt.Sprint(i)))
		time.Sleep(2 * time.Second)

		mostClusters := 4
		if r.past.headsDisrupted.Load() > 0 {
			mostClusters = 6
		}
		held := 0
		for _, cluster := range each[rayv1.RayCluster](r.store, rayv1.KindRayCluster) {
			if cluster.DeletionTimestamp == nil {
				held++
			}
		}
		assert.LessOrEqual(r.T, held, mostClusters)
	}
	r.AwaitServing()
	return r.servesOnly(fmt.Sprint(edits))
}
