package reasons

// What a RayJob is waiting for. A stage stands in where nothing more is known. Why one failed is in package v1.
const (
	Initializing        = "Initializing"
	Waiting             = "Waiting"
	Running             = "Running"
	Retrying            = "Retrying"
	Complete            = "Complete"
	WaitingForJobID     = "WaitingForJobID"
	WaitingForSubmitter = "WaitingForSubmitter"
	Submitting          = "Submitting"
	SubmitterHasNoPod   = "SubmitterHasNoPod"
	RayClusterNotFound  = "RayClusterNotFound"
	RayUnreachable      = "RayUnreachable"
	InvalidRayJobSpec   = "InvalidRayJobSpec"
)
