package v1

// FailurePolicy refines which of a job's failed attempts are retried.
type FailurePolicy struct {
	// DisruptionLimit is the number of further attempts after disruptions: an eviction, a preemption, a lost node,
	// or a deleted head or cluster. They then use up none of backoffLimit. Without it, they count as any failure does.
	// +kubebuilder:validation:Minimum=0
	DisruptionLimit *int32 `json:"disruptionLimit,omitempty"`
	// Rules judge the driver's exit code, unless the attempt was disrupted. The first that matches decides.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	Rules []FailureRule `json:"rules,omitempty"`
}

// FailureAction is what follows when a rule matches.
// +kubebuilder:validation:Enum=FailJob;Count
type FailureAction string

// The actions of a rule.
const (
	FailureActionFailJob FailureAction = "FailJob"
	FailureActionCount   FailureAction = "Count"
)

// FailureRule says what follows from some of the driver's exit codes.
type FailureRule struct {
	// Action is FailJob, which makes no further attempt, or Count, which retries within backoffLimit as usual.
	Action FailureAction `json:"action"`
	// OnExitCodes are the exit codes that the rule matches.
	OnExitCodes ExitCodes `json:"onExitCodes"`
}

// ExitCodesOperator relates an exit code to a list.
// +kubebuilder:validation:Enum=In;NotIn
type ExitCodesOperator string

// The operators of ExitCodes.
const (
	ExitCodesIn    ExitCodesOperator = "In"
	ExitCodesNotIn ExitCodesOperator = "NotIn"
)

// ExitCodes is a set of exit codes.
type ExitCodes struct {
	// Operator is In or NotIn.
	Operator ExitCodesOperator `json:"operator"`
	// Values are exit codes as Ray reports them in status.rayJobInfo.exitCode.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=255
	// +listType=atomic
	Values []int32 `json:"values"`
}

// JobDisruption says what took an attempt's pods away, through no fault of the job.
type JobDisruption struct {
	// Reason is NodeLost, Evicted, Preempted, PodDeleted or ClusterDeleted.
	Reason string `json:"reason"`
	// Message explains reason.
	Message string `json:"message,omitempty"`
	// PodName is the pod that was taken away, if that is known.
	PodName string `json:"podName,omitempty"`
	// NodeName is the node that it ran on, if that is known.
	NodeName string `json:"nodeName,omitempty"`
}
