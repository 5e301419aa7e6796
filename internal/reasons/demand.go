package reasons

// Reasons of the condition DemandsUnmet.
const (
	NoSuchResource         = "NoSuchResource"
	NoSuchLabels           = "NoSuchLabels"
	LargerThanAnyNode      = "LargerThanAnyNode"
	PlacementGroupTooLarge = "PlacementGroupTooLarge"
	GroupHasNoPods         = "GroupHasNoPods"
	WorkersCannotStart     = "WorkersCannotStart"
	ClusterFull            = "ClusterFull"
	GroupAtMaximum         = "GroupAtMaximum"
	WaitingForWorkers      = "WaitingForWorkers"
	WaitingForResources    = "WaitingForResources"
)
