package reasons

// Reasons of a RayCronJob's Ready condition.
const (
	Scheduled             = "Scheduled"
	MissedSchedule        = "MissedSchedule"
	JobAlreadyActive      = "JobAlreadyActive"
	SuspendedRayCronJob   = "SuspendedRayCronJob"
	InvalidRayCronJobSpec = "InvalidRayCronJobSpec"
	FailedToCreateRayJob  = "FailedToCreateRayJob"
	FailedToDeleteRayJob  = "FailedToDeleteRayJob"
)

// CreatedRayJob is the reason of a RayCronJob's event for each run.
const CreatedRayJob = "CreatedRayJob"
