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
)
