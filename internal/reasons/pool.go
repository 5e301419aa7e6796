package reasons

// Reasons of a RayClusterPool's Ready condition, besides those of its clusters and of refused writes.
const (
	Filled                    = "Filled"
	Filling                   = "Filling"
	AtMaximum                 = "AtMaximum"
	Shrunk                    = "Shrunk"
	InvalidRayClusterPoolSpec = "InvalidRayClusterPoolSpec"
)

// Why a RayJob has no cluster yet, besides the reasons of a broken pool.
const (
	WaitingForPool = "WaitingForPool"
	PoolFull       = "PoolFull"
	PoolNotFound   = "PoolNotFound"
)

// TookRayCluster is the reason of a RayJob's event for the cluster that it has taken from a pool.
const TookRayCluster = "TookRayCluster"
