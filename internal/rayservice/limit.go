package rayservice

import (
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/reasons"
)

// A service holds its replaced clusters for their deletion delay. Cutting that short could drop requests, so at
// the limit it is the next cluster that waits.
const (
	mostClusters = 4
	// mostClustersInAnOutage leaves room for a service that has lost its cluster, or is losing it.
	mostClustersInAnOutage = 6
)

// whyNoRoom is nil unless a new cluster must wait for a retired one to be deleted.
func (s *snapshot) whyNoRoom() *cause.Cause {
	limit := mostClusters
	if s.active == nil || s.failingOver() {
		limit = mostClustersInAnOutage
	}
	if s.clustersHeld() < limit {
		return nil
	}

	const format = "a new cluster waits until a replaced one is deleted, because the service may hold only %d: " +
		"lower spec.rayClusterDeletionDelaySeconds to start it sooner"
	return cause.Newf(reasons.Starting, format, limit)
}

// clustersHeld leaves out those that are being deleted, so that nobody's finalizer can hold an upgrade up.
func (s *snapshot) clustersHeld() int {
	held := 0
	for _, cluster := range s.clusters {
		if cluster.DeletionTimestamp == nil {
			held++
		}
	}
	return held
}
