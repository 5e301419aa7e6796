package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RayCronJob creates RayJobs on a schedule.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=all
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || (size(self.metadata.name) <= 36 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$'))",optionalOldSelf=true,message="metadata.name must be at most 36 characters of a-z, 0-9 and '-', start with a letter and end with a letter or digit, because other objects are named after it"
// +kubebuilder:printcolumn:name="schedule",type=string,JSONPath=".spec.schedule"
// +kubebuilder:printcolumn:name="timezone",type=string,JSONPath=".spec.timeZone"
// +kubebuilder:printcolumn:name="last schedule",type=date,JSONPath=".status.lastScheduleTime"
// +kubebuilder:printcolumn:name="age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="suspend",type=boolean,JSONPath=".spec.suspend"
type RayCronJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the user asks for.
	Spec RayCronJobSpec `json:"spec,omitempty"`
	// Status is what the operator last observed.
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
}

// RayCronJobStatus is what the operator last observed of a schedule.
type RayCronJobStatus struct {
	// LastScheduleTime is the scheduled time of the latest tick that was handled.
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// Conditions describe the schedule as it is now.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
