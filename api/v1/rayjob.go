package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RayJob runs one Ray job, on a cluster of its own or on an existing one.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=all
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || (size(self.metadata.name) <= 47 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$'))",optionalOldSelf=true,message="metadata.name must be at most 47 characters of a-z, 0-9 and '-', start with a letter and end with a letter or digit, because other objects are named after it"
// +kubebuilder:printcolumn:name="job status",type=string,JSONPath=".status.jobStatus"
// +kubebuilder:printcolumn:name="deployment status",type=string,JSONPath=".status.jobDeploymentStatus"
// +kubebuilder:printcolumn:name="ray cluster name",type=string,JSONPath=".status.rayClusterName"
// +kubebuilder:printcolumn:name="start time",type=string,JSONPath=".status.startTime"
// +kubebuilder:printcolumn:name="end time",type=string,JSONPath=".status.endTime"
// +kubebuilder:printcolumn:name="age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="reason",type=string,JSONPath=".status.conditions[?(@.type=='Complete')].reason"
// +kubebuilder:printcolumn:name="owner",type=string,JSONPath=`.metadata.annotations.heliostat\.ray\.io/owner`,priority=1
// +kubebuilder:printcolumn:name="exception",type=string,JSONPath=".status.exception",priority=1
type RayJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the user asks for.
	Spec RayJobSpec `json:"spec,omitempty"`
	// Status is what the operator last observed.
	Status RayJobStatus `json:"status,omitzero"`

	// DecodeError says why the stored object does not fit these types. Spec is then empty.
	DecodeError string `json:"-"`
}

// RayJobList is a list of RayJobs.
//
// +kubebuilder:object:root=true
type RayJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RayJob `json:"items"`
}

// JobSubmissionMode is the way in which a job reaches Ray.
type JobSubmissionMode string

// The values of submissionMode.
const (
	K8sJobMode      JobSubmissionMode = "K8sJobMode"
	HTTPMode        JobSubmissionMode = "HTTPMode"
	SidecarMode     JobSubmissionMode = "SidecarMode"
	InteractiveMode JobSubmissionMode = "InteractiveMode"
)

// RayJobSpec describes a Ray job and where it runs.
type RayJobSpec struct {
	// Entrypoint is the job's shell command.
	Entrypoint string `json:"entrypoint,omitempty"`
	// SubmissionMode says who submits the job: a Kubernetes Job (K8sJobMode), the operator
	// (HTTPMode), a container of the head pod (SidecarMode) or you (InteractiveMode).
	// +kubebuilder:default=K8sJobMode
	SubmissionMode JobSubmissionMode `json:"submissionMode,omitempty"`
	// RayClusterSpec is the cluster that is created for each attempt.
	RayClusterSpec *RayClusterSpec `json:"rayClusterSpec,omitempty"`
	// ClusterSelector names an existing RayCluster to run on, under the key ray.io/cluster, or a RayClusterPool to take
	// a cluster from, under the key heliostat.ray.io/pool.
	ClusterSelector map[string]string `json:"clusterSelector,omitempty"`
	// JobID is the job's submission id in Ray. The default is a new one for each attempt.
	JobID string `json:"jobId,omitempty"`
	// RuntimeEnvYAML is the job's Ray runtime environment, as a YAML mapping.
	RuntimeEnvYAML string `json:"runtimeEnvYAML,omitempty"`
	// EnvSecret names a Secret of type heliostat.ray.io/env, whose entries are added to the runtime environment's
	// env_vars as the job is submitted. It needs HTTPMode.
	EnvSecret string `json:"envSecret,omitempty"`
	// Output brings back the files that the job writes to the directory in HELIOSTAT_OUTPUT_DIR. {} turns it on.
	Output *JobOutput `json:"output,omitempty"`
	// Metadata is stored with the job in Ray.
	Metadata map[string]string `json:"metadata,omitempty"`
	// EntrypointNumCpus is the number of CPUs reserved for the driver.
	EntrypointNumCpus float64 `json:"entrypointNumCpus,omitempty"`
	// EntrypointNumGpus is the number of GPUs reserved for the driver.
	EntrypointNumGpus float64 `json:"entrypointNumGpus,omitempty"`
	// EntrypointResources is a JSON object of other Ray resources reserved for the driver.
	EntrypointResources string `json:"entrypointResources,omitempty"`
	// SubmitterPodTemplate is the pod of the submitter Job. Its first container submits.
	SubmitterPodTemplate *corev1.PodTemplateSpec `json:"submitterPodTemplate,omitempty"`
	// SubmitterConfig tunes the submitter Job.
	SubmitterConfig *SubmitterConfig `json:"submitterConfig,omitempty"`
	// BackoffLimit is the number of further attempts after a failure, each on a new cluster.
	// +kubebuilder:default=0
	BackoffLimit *int32 `json:"backoffLimit,omitempty"`
	// FailurePolicy gives disruptions a limit of their own, and can end the job at once on chosen exit codes.
	FailurePolicy *FailurePolicy `json:"failurePolicy,omitempty"`
	// ActiveDeadlineSeconds fails an attempt that takes longer, counted from status.startTime.
	ActiveDeadlineSeconds *int32 `json:"activeDeadlineSeconds,omitempty"`
	// PreRunningDeadlineSeconds fails an attempt that takes longer to reach Running.
	// +kubebuilder:validation:Minimum=1
	PreRunningDeadlineSeconds *int32 `json:"preRunningDeadlineSeconds,omitempty"`
	// Suspend deletes the cluster. The job starts afresh when it is unset.
	Suspend bool `json:"suspend,omitempty"`
	// Stop ends the job for good, as Failed with the reason Stopped. Its record and its log are kept.
	Stop bool `json:"stop,omitempty"`
	// ShutdownAfterJobFinishes deletes the cluster when the job has ended.
	ShutdownAfterJobFinishes bool `json:"shutdownAfterJobFinishes,omitempty"`
	// TTLSecondsAfterFinished delays that deletion.
	// +kubebuilder:default=0
	TTLSecondsAfterFinished int32 `json:"ttlSecondsAfterFinished,omitempty"`
	// DeletionStrategy says what is deleted after each outcome, and when.
	DeletionStrategy *DeletionStrategy `json:"deletionStrategy,omitempty"`
	// ManagedBy names the controller in charge: ray.io/kuberay-operator (this operator, the default)
	// or kueue.x-k8s.io/multikueue, with which this operator leaves the object alone. Immutable.
	// +kubebuilder:validation:XValidation:rule="self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']",message="managedBy must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="managedBy is immutable: create a new object to change it"
	// +kubebuilder:validation:MaxLength=63
	ManagedBy *string `json:"managedBy,omitempty"`
}

// SubmitterConfig tunes the submitter Job.
type SubmitterConfig struct {
	// BackoffLimit is the submitter Job's own. The default is 2, or 0 with a command of your own.
	BackoffLimit *int32 `json:"backoffLimit,omitempty"`
}

// DeletionPolicyType is what to delete when a job has ended.
// +kubebuilder:validation:Enum=DeleteCluster;DeleteWorkers;DeleteSelf;DeleteNone
type DeletionPolicyType string

// The deletion policies.
const (
	DeleteCluster DeletionPolicyType = "DeleteCluster"
	DeleteWorkers DeletionPolicyType = "DeleteWorkers"
	DeleteSelf    DeletionPolicyType = "DeleteSelf"
	DeleteNone    DeletionPolicyType = "DeleteNone"
)

// DeletionStrategy says what is deleted after each outcome, and when.
// +kubebuilder:validation:XValidation:rule="has(self.deletionRules) ? !has(self.onSuccess) && !has(self.onFailure) : has(self.onSuccess) && has(self.onFailure)",message="set either deletionRules, or both onSuccess and onFailure"
type DeletionStrategy struct {
	// OnSuccess applies when the job succeeded. Prefer deletionRules.
	OnSuccess *DeletionPolicy `json:"onSuccess,omitempty"`
	// OnFailure applies when the job failed. Prefer deletionRules.
	OnFailure *DeletionPolicy `json:"onFailure,omitempty"`
	// DeletionRules each fire at their own time after the job has ended.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	DeletionRules []DeletionRule `json:"deletionRules,omitempty"`
}

// DeletionPolicy is what to delete after one outcome.
type DeletionPolicy struct {
	// Policy is what to delete.
	Policy *DeletionPolicyType `json:"policy,omitempty"`
}

// DeletionRule deletes something once a condition holds.
type DeletionRule struct {
	// Policy is what to delete.
	Policy DeletionPolicyType `json:"policy"`
	// Condition is when to delete it.
	Condition DeletionCondition `json:"condition"`
}

// DeletionCondition is an outcome and a delay.
// +kubebuilder:validation:XValidation:rule="has(self.jobStatus) != has(self.jobDeploymentStatus)",message="set exactly one of jobStatus and jobDeploymentStatus"
type DeletionCondition struct {
	// JobStatus matches Ray's verdict.
	// +kubebuilder:validation:Enum=SUCCEEDED;FAILED
	JobStatus *JobStatus `json:"jobStatus,omitempty"`
	// JobDeploymentStatus matches any failure of the RayJob, a deadline included.
	// +kubebuilder:validation:Enum=Failed
	JobDeploymentStatus *JobDeploymentStatus `json:"jobDeploymentStatus,omitempty"`
	// TTLSeconds is the delay after status.endTime.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	TTLSeconds int32 `json:"ttlSeconds,omitempty"`
}

// JobStatus is Ray's own status of a job.
type JobStatus string

// Ray's two verdicts.
const (
	RayJobSucceeded JobStatus = "SUCCEEDED"
	RayJobFailed    JobStatus = "FAILED"
)

// JobDeploymentStatus is the stage that a RayJob is in.
type JobDeploymentStatus string

// The stages of a RayJob.
const (
	JobInitializing     JobDeploymentStatus = "Initializing"
	JobWaiting          JobDeploymentStatus = "Waiting"
	JobRunning          JobDeploymentStatus = "Running"
	JobComplete         JobDeploymentStatus = "Complete"
	JobFailed           JobDeploymentStatus = "Failed"
	JobRetrying         JobDeploymentStatus = "Retrying"
	JobSuspending       JobDeploymentStatus = "Suspending"
	JobSuspended        JobDeploymentStatus = "Suspended"
	JobValidationFailed JobDeploymentStatus = "ValidationFailed"
)

// The values of a RayJob's status.reason.
const (
	ReasonAppFailed                  = "AppFailed"
	ReasonSubmissionFailed           = "SubmissionFailed"
	ReasonDeadlineExceeded           = "DeadlineExceeded"
	ReasonPreRunningDeadlineExceeded = "PreRunningDeadlineExceeded"
	ReasonGracePeriodExceeded        = "JobDeploymentStatusTransitionGracePeriodExceeded"
	ReasonStatusCheckTimeout         = "JobStatusCheckTimeoutExceeded"
	ReasonStopped                    = "Stopped"
)

// The types of a RayJob's conditions.
const (
	// ConditionComplete is false, with what the job is waiting for, until the job has ended without failing.
	ConditionComplete = "Complete"
	// ConditionFailed is present once the job has failed for good, and while its spec is invalid.
	ConditionFailed = "Failed"
	// ConditionJobSuspended is present from the start of a suspension.
	ConditionJobSuspended = "Suspended"
	// ConditionResultNotSaved is present if the latest attempt's log and exit code could not be stored.
	ConditionResultNotSaved = "ResultNotSaved"
)

// RayJobStatus is what the operator last observed of a job.
type RayJobStatus struct {
	// JobDeploymentStatus is the stage that the RayJob is in. Complete and Failed are final.
	JobDeploymentStatus JobDeploymentStatus `json:"jobDeploymentStatus,omitempty"`
	// JobStatus is Ray's own status: PENDING, RUNNING, SUCCEEDED, FAILED or STOPPED.
	JobStatus JobStatus `json:"jobStatus,omitempty"`
	// Reason is why the job failed, in one word.
	Reason string `json:"reason,omitempty"`
	// Message is Ray's message, or an explanation of reason.
	Message string `json:"message,omitempty"`
	// Exception is the first line of the error with which the driver failed, as in "ValueError: bad shape".
	Exception string `json:"exception,omitempty"`
	// Disruption is set if the attempt failed through no fault of the job.
	Disruption *JobDisruption `json:"disruption,omitempty"`
	// Conditions describe the job as it is now.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Attempt is the number of the latest attempt, from 1. Each retry and each resumption is a new one.
	Attempt int32 `json:"attempt,omitempty"`
	// JobID is this attempt's submission id in Ray.
	JobID string `json:"jobId,omitempty"`
	// RayClusterName is the cluster that this attempt runs on. It is empty while the job waits for a pool.
	RayClusterName string `json:"rayClusterName,omitempty"`
	// Pool says where the attempt stands with the RayClusterPool that it takes its cluster from.
	Pool *JobPoolStatus `json:"pool,omitempty"`
	// DashboardURL is the host and port of that cluster's dashboard.
	DashboardURL string `json:"dashboardURL,omitempty"`
	// RaySession is the session of Ray that this attempt is for. The job is submitted to no other.
	RaySession string `json:"raySession,omitempty"`
	// HeadPodName is the head pod that this attempt was given to.
	HeadPodName string `json:"headPodName,omitempty"`
	// FailedAttempts are the last ten attempts that failed.
	// +listType=atomic
	FailedAttempts []FailedAttempt `json:"failedAttempts,omitempty"`
	// SavingResult is true from the end of an attempt until its log is saved. Its cluster is kept meanwhile.
	SavingResult bool `json:"savingResult,omitempty"`
	// Output says what has become of the files that spec.output asks for.
	Output *JobOutputStatus `json:"output,omitempty"`
	// StartTime is when this attempt began.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// EndTime is when the RayJob became Complete or Failed.
	EndTime *metav1.Time `json:"endTime,omitempty"`
	// RayJobInfo has the times that Ray recorded.
	RayJobInfo RayJobInfo `json:"rayJobInfo,omitzero"`
	// Succeeded is the number of attempts that succeeded.
	// +kubebuilder:default=0
	Succeeded *int32 `json:"succeeded,omitempty"`
	// Failed is the number of attempts that failed.
	// +kubebuilder:default=0
	Failed *int32 `json:"failed,omitempty"`
	// Disrupted is how many of the failed attempts were disrupted.
	Disrupted int32 `json:"disrupted,omitempty"`
	// ResourceSeconds is what the pods of the job's own clusters held, times the seconds for which they held it, over
	// all attempts. It is final once the job has finished. A job on a shared cluster has none.
	ResourceSeconds *ResourceAmounts `json:"resourceSeconds,omitempty"`
	// ResourceMeter says how far resourceSeconds has been counted, and how fast it grows from there.
	ResourceMeter *ResourceMeter `json:"resourceMeter,omitempty"`
	// RayClusterStatus is a copy of the cluster's status.
	RayClusterStatus RayClusterStatus `json:"rayClusterStatus,omitzero"`
	// JobStatusCheckFailureStartTime is since when Ray has not answered for the job.
	JobStatusCheckFailureStartTime *metav1.Time `json:"jobStatusCheckFailureStartTime,omitempty"`
	// ObservedGeneration is the metadata.generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// RayJobInfo has the times that Ray recorded.
type RayJobInfo struct {
	// StartTime is when Ray accepted the job.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// EndTime is when Ray saw the job end.
	EndTime *metav1.Time `json:"endTime,omitempty"`
	// ExitCode is the driver's.
	ExitCode *int32 `json:"exitCode,omitempty"`
}

// FailedAttempt records why an attempt failed.
type FailedAttempt struct {
	// Attempt is its number.
	Attempt int32 `json:"attempt,omitempty"`
	// RayClusterName is the cluster that it ran on.
	RayClusterName string `json:"rayClusterName,omitempty"`
	// Reason is why it failed, in one word.
	Reason string `json:"reason"`
	// Message explains reason.
	Message string `json:"message,omitempty"`
	// Disruption is set if it failed through no fault of the job.
	Disruption *JobDisruption `json:"disruption,omitempty"`
	// ExitCode is the driver's, if it ran.
	ExitCode *int32 `json:"exitCode,omitempty"`
	// StartTime is when it began.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// Time is when it failed.
	Time metav1.Time `json:"time"`
}
