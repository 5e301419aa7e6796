// Package pace keeps the cost of a large cluster in proportion to its size. A pass reads all of a cluster's pods, so a
// cluster with more pods gets fewer passes, and each of them does more.
package pace

import (
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const (
	// gatherPerPod comes to a quarter of a second for 1,000 pods.
	gatherPerPod = 250 * time.Microsecond
	// passesToCoverAll is how many passes it takes to do something for each pod of a large cluster.
	passesToCoverAll = 4
)

// Gather is how long a change of one of so many pods waits for others, to share a pass. It is never under least.
func Gather(pods int, least time.Duration) time.Duration {
	return max(least, time.Duration(pods)*gatherPerPod)
}

// Workers counts the worker pods that a cluster has, by its status.
func Workers(status *rayv1.RayClusterStatus) int {
	workers := 0
	for i := range status.WorkerGroups {
		workers += int(status.WorkerGroups[i].Replicas)
	}
	return workers
}

// Batch is how many things one pass over so many pods may do. It is never under least.
func Batch(pods, least int) int { return max(least, pods/passesToCoverAll) }
