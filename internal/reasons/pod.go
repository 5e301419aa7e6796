package reasons

// Why a pod is not ready. A cluster, and a job or service that waits for it, pass these on.
const (
	Starting              = "Starting"
	NotReady              = "NotReady"
	WaitingForHead        = "WaitingForHead"
	WaitingForCertificate = "WaitingForCertificate"
	ContainerCannotStart  = "ContainerCannotStart"
	ContainerExited       = "ContainerExited"
	PodFailed             = "PodFailed"
	PodSucceeded          = "PodSucceeded"
	NodeLost              = "NodeLost"
	Preempted             = "Preempted"
)

// Kubernetes' own words for a pod, which are passed on as they are. These are the ones that code looks for.
const (
	Unschedulable              = "Unschedulable"
	SchedulingGated            = "SchedulingGated"
	ErrImagePull               = "ErrImagePull"
	ErrImageNeverPull          = "ErrImageNeverPull"
	ImagePullBackOff           = "ImagePullBackOff"
	InvalidImageName           = "InvalidImageName"
	CreateContainerConfigError = "CreateContainerConfigError"
	CrashLoopBackOff           = "CrashLoopBackOff"
	OOMKilled                  = "OOMKilled"
	StartError                 = "StartError"
	ContainerCannotRun         = "ContainerCannotRun"
	Evicted                    = "Evicted"
)
