package v1

// Ray's statuses of a job, under the names that programs written for KubeRay use.
const (
	JobStatusNew       JobStatus = ""
	JobStatusPending   JobStatus = "PENDING"
	JobStatusRunning   JobStatus = "RUNNING"
	JobStatusStopped   JobStatus = "STOPPED"
	JobStatusSucceeded           = RayJobSucceeded
	JobStatusFailed              = RayJobFailed
)

// The stages of a RayJob, under the names that those programs use.
const (
	JobDeploymentStatusNew              JobDeploymentStatus = ""
	JobDeploymentStatusInitializing                         = JobInitializing
	JobDeploymentStatusWaiting                              = JobWaiting
	JobDeploymentStatusRunning                              = JobRunning
	JobDeploymentStatusComplete                             = JobComplete
	JobDeploymentStatusFailed                               = JobFailed
	JobDeploymentStatusRetrying                             = JobRetrying
	JobDeploymentStatusSuspending                           = JobSuspending
	JobDeploymentStatusSuspended                            = JobSuspended
	JobDeploymentStatusValidationFailed                     = JobValidationFailed
)
