package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RayClusterUpgradeType is a way of bringing running pods up to date.
// +kubebuilder:validation:Enum=Recreate;None;RollingUpdate
type RayClusterUpgradeType string

// The values of a RayCluster's upgradeStrategy.type.
const (
	RayClusterUpgradeRecreate RayClusterUpgradeType = "Recreate"
	RayClusterUpgradeNone     RayClusterUpgradeType = "None"
	RayClusterUpgradeRolling  RayClusterUpgradeType = "RollingUpdate"
)

// RayClusterUpgradeStrategy says what happens to running pods when the spec changes.
type RayClusterUpgradeStrategy struct {
	// Type None (the default) leaves running pods alone. Recreate deletes and rebuilds all pods once
	// any of them is out of date. RollingUpdate replaces outdated workers a few at a time, and an outdated
	// head last and only under GCS fault tolerance.
	Type *RayClusterUpgradeType `json:"type,omitempty"`
	// MaxUnavailable is how many replicas of a group may be unready in a rolling update, as a number or a
	// percentage. The default is 1.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxSurge is how many replicas a group may have beyond those wanted in a rolling update, as a number or a
	// percentage. The default is 0, and under the autoscaler it is always 0.
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
}

// DisruptionBudget describes the PodDisruptionBudgets of a cluster.
type DisruptionBudget struct {
	// ProtectHead refuses the eviction of a ready head. The default is true.
	ProtectHead *bool `json:"protectHead,omitempty"`
	// MaxUnavailable is how many pods of each worker group may be unready before evictions are refused, as a
	// number or a percentage. The default is 1.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// WorkerGroups overrides maxUnavailable for single groups.
	// +listType=map
	// +listMapKey=groupName
	WorkerGroups []GroupDisruptionBudget `json:"workerGroups,omitempty"`
}

// GroupDisruptionBudget is the budget of one worker group.
type GroupDisruptionBudget struct {
	// GroupName is the group's name in workerGroupSpecs.
	GroupName string `json:"groupName"`
	// MaxUnavailable is a number of pods or a percentage.
	MaxUnavailable intstr.IntOrString `json:"maxUnavailable"`
}

// IdleAction is what is done to an idle cluster.
// +kubebuilder:validation:Enum=Suspend;Delete
type IdleAction string

// The values of idlePolicy.action.
const (
	IdleSuspend IdleAction = "Suspend"
	IdleDelete  IdleAction = "Delete"
)

// IdlePolicy shuts down a cluster that has no driver, job, live actor or Serve application.
type IdlePolicy struct {
	// After is how long the cluster must have been idle, such as 30m or 2h.
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="after must be a positive duration, such as 30m"
	After metav1.Duration `json:"after"`
	// Action Suspend (the default) sets spec.suspend. Delete deletes the RayCluster.
	Action IdleAction `json:"action,omitempty"`
}

// ActivityState says whether a cluster is in use.
type ActivityState string

// The values of status.activity.state.
const (
	ActivityBusy    ActivityState = "Busy"
	ActivityIdle    ActivityState = "Idle"
	ActivityUnknown ActivityState = "Unknown"
)

// ActivityStatus is what Ray says of the use of a cluster that has an idlePolicy.
type ActivityStatus struct {
	// State is Busy, Idle, or Unknown while the head cannot be asked.
	State ActivityState `json:"state"`
	// Message says what keeps the cluster busy, or why that is unknown.
	Message string `json:"message,omitempty"`
	// LastActivityTime is when an idle cluster was last in use, or when a busy one was found to be.
	LastActivityTime *metav1.Time `json:"lastActivityTime,omitempty"`
}
