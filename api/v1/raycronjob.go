package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RayCronJob creates RayJobs on a schedule.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=all
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || (size(self.metadata.name) <= 36 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$'))",optionalOldSelf=true,message="metadata.name must be at most 36 characters of a-z, 0-9 and '-', start with a letter and end with a letter or digit, because other objects are named after it"
// +kubebuilder:printcolumn:name="schedule",type=string,JSONPath=".spec.schedule"
// +kubebuilder:printcolumn:name="timezone",type=string,JSONPath=".spec.timeZone"
// +kubebuilder:printcolumn:name="last schedule",type=date,JSONPath=".status.lastScheduleTime"
// +kubebuilder:printcolumn:name="age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="suspend",type=boolean,JSONPath=".spec.suspend"
// +kubebuilder:printcolumn:name="next run",type=string,JSONPath=".status.nextScheduleTime"
// +kubebuilder:printcolumn:name="last result",type=string,JSONPath=".status.lastResult.outcome"
// +kubebuilder:printcolumn:name="owner",type=string,JSONPath=`.metadata.annotations.heliostat\.ray\.io/owner`,priority=1
// +kubebuilder:printcolumn:name="last job",type=string,JSONPath=".status.lastResult.jobName",priority=1
// +kubebuilder:printcolumn:name="last reason",type=string,JSONPath=".status.lastResult.reason",priority=1
// +kubebuilder:printcolumn:name="last ended",type=date,JSONPath=".status.lastResult.endTime",priority=1
type RayCronJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the user asks for.
	Spec RayCronJobSpec `json:"spec,omitempty"`
	// Status is what the operator last observed. Until it has, observedGeneration is 0.
	// +kubebuilder:default={observedGeneration: 0}
	Status RayCronJobStatus `json:"status,omitzero"`

	// DecodeError says why the stored object does not fit these types. Spec is then empty.
	DecodeError string `json:"-"`
}

// RayCronJobList is a list of RayCronJobs.
//
// +kubebuilder:object:root=true
type RayCronJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RayCronJob `json:"items"`
}

// RayCronJobSpec describes a job and its schedule.
type RayCronJobSpec struct {
	// Schedule is a five-field cron expression, or a form such as @hourly or @every 10m.
	Schedule string `json:"schedule"`
	// TimeZone is the IANA name of the schedule's zone. The default is the operator's.
	// +kubebuilder:validation:MinLength=1
	TimeZone *string `json:"timeZone,omitempty"`
	// JobTemplate is the spec of each RayJob.
	JobTemplate RayJobSpec `json:"jobTemplate"`
	// Suspend stops new RayJobs. Running ones go on.
	Suspend bool `json:"suspend,omitempty"`
	// JobMetadata is put on each RayJob, as to name a Kueue queue.
	JobMetadata JobMetadata `json:"jobMetadata,omitzero"`
	// ConcurrencyPolicy says what a tick does while an earlier job is active: run beside it (Allow,
	// the default), wait for it (Forbid) or delete it (Replace).
	ConcurrencyPolicy ConcurrencyPolicy `json:"concurrencyPolicy,omitempty"`
	// StartingDeadlineSeconds skips a tick that cannot start within that time.
	// +kubebuilder:validation:Minimum=0
	StartingDeadlineSeconds *int64 `json:"startingDeadlineSeconds,omitempty"`
	// SuccessfulJobsHistoryLimit is how many complete RayJobs to keep. The default is all.
	// +kubebuilder:validation:Minimum=0
	SuccessfulJobsHistoryLimit *int32 `json:"successfulJobsHistoryLimit,omitempty"`
	// FailedJobsHistoryLimit is how many failed RayJobs to keep. The default is all.
	// +kubebuilder:validation:Minimum=0
	FailedJobsHistoryLimit *int32 `json:"failedJobsHistoryLimit,omitempty"`
}

// JobMetadata is put on each RayJob of a RayCronJob.
type JobMetadata struct {
	// Labels of each RayJob.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations of each RayJob.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// ConcurrencyPolicy says what a tick does while an earlier job is active.
// +kubebuilder:validation:Enum=Allow;Forbid;Replace
type ConcurrencyPolicy string

// The values of concurrencyPolicy.
const (
	AllowConcurrent   ConcurrencyPolicy = "Allow"
	ForbidConcurrent  ConcurrencyPolicy = "Forbid"
	ReplaceConcurrent ConcurrencyPolicy = "Replace"
)

// RayCronJobStatus is what the operator last observed of a schedule.
type RayCronJobStatus struct {
	// LastScheduleTime is the scheduled time of the latest tick that was handled.
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// LastSuccessfulTime is when a job last completed.
	LastSuccessfulTime *metav1.Time `json:"lastSuccessfulTime,omitempty"`
	// NextScheduleTime is the next tick. A suspended or invalid cron job has none.
	NextScheduleTime *metav1.Time `json:"nextScheduleTime,omitempty"`
	// LastResult is how the job that ended last did so. It stays when that job is deleted.
	LastResult *RunResult `json:"lastResult,omitempty"`
	// Active are the RayJobs that have not ended.
	// +listType=atomic
	Active []corev1.ObjectReference `json:"active,omitempty"`
	// StartingJob names the RayJob that the operator is about to create, until the outcome is known.
	StartingJob string `json:"startingJob,omitempty"`
	// Conditions describe the schedule as it is now.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ObservedGeneration is the metadata.generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// RunResult is how one of a RayCronJob's jobs ended.
type RunResult struct {
	// JobName names the RayJob, which may since have been deleted.
	JobName string `json:"jobName"`
	// Outcome is Succeeded, Failed or Stopped.
	Outcome RunOutcome `json:"outcome"`
	// Reason is the RayJob's status.reason.
	Reason string `json:"reason,omitempty"`
	// EndTime is when the job ended.
	EndTime metav1.Time `json:"endTime"`
}

// RunOutcome is how a job ended, in one word.
type RunOutcome string

// The values of lastResult.outcome.
const (
	RunSucceeded RunOutcome = "Succeeded"
	RunFailed    RunOutcome = "Failed"
	RunStopped   RunOutcome = "Stopped"
)
