package reasons

// Values of a RayService's status.reason, besides those of its clusters.
const (
	Serving                   = "Serving"
	Deploying                 = "Deploying"
	ShiftingTraffic           = "ShiftingTraffic"
	WaitingForRay             = "WaitingForRay"
	SuspendRequested          = "SuspendRequested"
	SuspendInProgress         = "SuspendInProgress"
	SuspendComplete           = "SuspendComplete"
	InitializingTimeout       = "InitializingTimeout"
	InvalidRayServiceMetadata = "InvalidRayServiceMetadata"
	InvalidRayServiceSpec     = "InvalidRayServiceSpec"
	ServeConfigRejected       = "ServeConfigRejected"
	ServeUnavailable          = "ServeUnavailable"
	NoApplications            = "NoApplications"
	NoServeConfig             = "NoServeConfig"
	NoProxy                   = "NoProxy"
	ApplicationDeployFailed   = "ApplicationDeployFailed"
	ApplicationUnhealthy      = "ApplicationUnhealthy"
	HeadNotReady              = "HeadNotReady"
	ClusterOutdated           = "ClusterOutdated"
	ProxyLocationUnchanged    = "ProxyLocationUnchanged"
	GatewayAPIUnavailable     = "GatewayAPIUnavailable"
	GatewayNotReady           = "GatewayNotReady"
	ZeroStep                  = "ZeroStep"
	ProgressDeadlineExceeded  = "ProgressDeadlineExceeded"
	NodeCordoned              = "NodeCordoned"
	HeadLost                  = "HeadLost"
	NodesNotReadable          = "NodesNotReadable"
)

// Reasons that only a RayService's conditions have.
const (
	NonZeroServeEndpoints          = "NonZeroServeEndpoints"
	ZeroServeEndpoints             = "ZeroServeEndpoints"
	ValidationFailed               = "ValidationFailed"
	BothActivePendingClustersExist = "BothActivePendingClustersExist"
	NoPendingCluster               = "NoPendingCluster"
	NoActiveCluster                = "NoActiveCluster"
	DesiredClusterSpecChanged      = "DesiredClusterSpecChanged"
	RayServiceResumed              = "RayServiceResumed"
	WorkersWithoutDrain            = "WorkersWithoutDrain"
)

// Reasons that only a RayService's events have.
const (
	UpgradeStarted                  = "UpgradeStarted"
	UpgradeCancelled                = "UpgradeCancelled"
	UpgradeComplete                 = "UpgradeComplete"
	UpgradeBeyondQuota              = "UpgradeBeyondQuota"
	RollbackStarted                 = "RollbackStarted"
	RollbackComplete                = "RollbackComplete"
	RollbackImpossible              = "RollbackImpossible"
	UpdatedServeApplications        = "UpdatedServeApplications"
	UpdatedServeTargetCapacity      = "UpdatedServeTargetCapacity"
	FailedToUpdateServeApplications = "FailedToUpdateServeApplications"
	RayServiceInitializingTimeout   = "RayServiceInitializingTimeout"
)

// HeadPodServeLabel stands for the kind in Done and Refused when the write is to a head's serve label.
const HeadPodServeLabel = "HeadPodServeLabel"
