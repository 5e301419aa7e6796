package reasons

// What a RayJob is waiting for. A stage stands in where nothing more is known. Why one failed is in package v1.
const (
	Initializing          = "Initializing"
	Waiting               = "Waiting"
	Running               = "Running"
	Retrying              = "Retrying"
	Complete              = "Complete"
	Stopped               = "Stopped"
	WaitingForJobID       = "WaitingForJobID"
	WaitingForSubmitter   = "WaitingForSubmitter"
	CheckingForDisruption = "CheckingForDisruption"
	Submitting            = "Submitting"
	SubmitterHasNoPod     = "SubmitterHasNoPod"
	RayClusterNotFound    = "RayClusterNotFound"
	RayUnreachable        = "RayUnreachable"
	InvalidRayJobSpec     = "InvalidRayJobSpec"
)

// What has disrupted a job's attempt, besides a pod's NodeLost, Evicted and Preempted.
const (
	PodDeleted     = "PodDeleted"
	ClusterDeleted = "ClusterDeleted"
)

// Reasons that only a RayJob's events have, besides those that Refused and Done make.
const (
	Started                       = "Started"
	Completed                     = "Completed"
	Failed                        = "Failed"
	Disrupted                     = "Disrupted"
	FailedToStopJob               = "FailedToStopJob"
	FailedToSaveResult            = "FailedToSaveResult"
	OutputNotSaved                = "OutputNotSaved"
	BatchSchedulerCleanedUp       = "BatchSchedulerCleanedUp"
	FailedToCleanupBatchScheduler = "FailedToCleanupBatchScheduler"
)
