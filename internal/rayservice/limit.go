package rayservice

// A service holds its replaced clusters for their deletion delay. Cutting that short could drop requests, so at
// the limit it is the next cluster that waits.
const (
	mostClusters = 4
	// mostClustersInAnOutage leaves room for a service that has lost its cluster, or is losing it.
	mostClustersInAnOutage = 6
)

// atClusterLimit reports whether a new cluster must wait for a retired one to be deleted.
func (s *snapshot) atClusterLimit() bool {
	if s.active == nil || s.failingOver() {
		return s.clustersHeld() >= mostClustersInAnOutage
	}
	return s.clustersHeld() >= mostClusters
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
