package reasons

// Reasons of a RayCronJob's Ready condition.
const (
	Scheduled             = "Scheduled"
	MissedSchedule        = "MissedSchedule"
	JobAlreadyActive      = "JobAlreadyActive"
	SuspendedRayCronJob   = "SuspendedRayCronJob"
	InvalidRayCronJobSpec = "InvalidRayCronJobSpec"
)
