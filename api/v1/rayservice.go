package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RayService runs Ray Serve applications, and replaces their cluster without dropping requests.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=all
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || (size(self.metadata.name) <= 47 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$'))",optionalOldSelf=true,message="metadata.name must be at most 47 characters of a-z, 0-9 and '-', start with a letter and end with a letter or digit, because other objects are named after it"
// +kubebuilder:printcolumn:name="service status",type=string,JSONPath=".status.serviceStatus"
// +kubebuilder:printcolumn:name="num serve endpoints",type=string,JSONPath=".status.numServeEndpoints"
// +kubebuilder:printcolumn:name="reason",type=string,JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="owner",type=string,JSONPath=`.metadata.annotations.heliostat\.ray\.io/owner`,priority=1
// +kubebuilder:printcolumn:name="message",type=string,JSONPath=".status.message",priority=1
type RayService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the user asks for.
	Spec RayServiceSpec `json:"spec,omitempty"`
	// Status is what the operator last observed. Until it has, observedGeneration is 0.
	// +kubebuilder:default={observedGeneration: 0}
	Status RayServiceStatus `json:"status,omitzero"`

	// DecodeError says why the stored object does not fit these types. Spec is then empty.
	DecodeError string `json:"-"`
}

// RayServiceList is a list of RayServices.
//
// +kubebuilder:object:root=true
type RayServiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RayService `json:"items"`
}

// RayServiceSpec describes Serve applications and their cluster.
type RayServiceSpec struct {
	// RayClusterConfig is the cluster to serve from.
	RayClusterConfig RayClusterSpec `json:"rayClusterConfig"`
	// ServeConfigV2 is Ray Serve's multi-application config, as YAML. Changes apply in place.
	ServeConfigV2 string `json:"serveConfigV2,omitempty"`
	// ServeService is the starting point of the Service that takes requests.
	ServeService *corev1.Service `json:"serveService,omitempty"`
	// ExcludeHeadPodFromServeSvc keeps requests away from the head pod.
	ExcludeHeadPodFromServeSvc bool `json:"excludeHeadPodFromServeSvc,omitempty"`
	// UpgradeStrategy says how a change to rayClusterConfig is rolled out.
	UpgradeStrategy *RayServiceUpgradeStrategy `json:"upgradeStrategy,omitempty"`
	// Failover moves the service to a new cluster when its head's node is cordoned or its head is lost, and has workers
	// hand their replicas over before they end. {} turns it on, which restarts nothing.
	Failover *ServiceFailover `json:"failover,omitempty"`
	// RayClusterDeletionDelaySeconds is how long a replaced cluster may finish its requests. The default is 60.
	// +kubebuilder:validation:Minimum=0
	RayClusterDeletionDelaySeconds *int32 `json:"rayClusterDeletionDelaySeconds,omitempty"`
	// Suspend deletes the clusters until it is unset. The Services and the Gateway keep their addresses.
	Suspend bool `json:"suspend,omitempty"`
	// ManagedBy names the controller in charge: ray.io/kuberay-operator (this operator, the default)
	// or kueue.x-k8s.io/multikueue, with which this operator leaves the object alone. Immutable.
	// +kubebuilder:validation:XValidation:rule="self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']",message="managedBy must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="managedBy is immutable: create a new object to change it"
	// +kubebuilder:validation:MaxLength=63
	ManagedBy *string `json:"managedBy,omitempty"`
	// ServiceUnhealthySecondThreshold is accepted and ignored.
	ServiceUnhealthySecondThreshold *int32 `json:"serviceUnhealthySecondThreshold,omitempty"`
	// DeploymentUnhealthySecondThreshold is accepted and ignored.
	DeploymentUnhealthySecondThreshold *int32 `json:"deploymentUnhealthySecondThreshold,omitempty"`
}

// ServiceFailover keeps a service up while nodes are drained or lost.
type ServiceFailover struct {
	// WorkerDrainSeconds is how long an evicted or deleted worker keeps its replicas while their successors start.
	// A group's own drain timeout overrides it. The default is 300.
	// +kubebuilder:validation:Minimum=1
	WorkerDrainSeconds *int32 `json:"workerDrainSeconds,omitempty"`
}

// RayServiceUpgradeType is a way of rolling out a new cluster.
type RayServiceUpgradeType string

// The values of a RayService's upgradeStrategy.type.
const (
	ServiceUpgradeNewCluster  RayServiceUpgradeType = "NewCluster"
	ServiceUpgradeIncremental RayServiceUpgradeType = "NewClusterWithIncrementalUpgrade"
	ServiceUpgradeNone        RayServiceUpgradeType = "None"
)

// RayServiceUpgradeStrategy says how a change to the cluster is rolled out.
type RayServiceUpgradeStrategy struct {
	// Type is NewCluster (the default), NewClusterWithIncrementalUpgrade or None.
	Type *RayServiceUpgradeType `json:"type,omitempty"`
	// ClusterUpgradeOptions sets the pace of an incremental upgrade.
	ClusterUpgradeOptions *ClusterUpgradeOptions `json:"clusterUpgradeOptions,omitempty"`
	// ProgressDeadlineSeconds is how long an upgrade may wait for its new cluster, or for its next step,
	// before it is abandoned or rolled back. The next edit of the spec tries again. The default is no limit.
	// +kubebuilder:validation:Minimum=1
	ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds,omitempty"`
}

// ClusterUpgradeOptions sets the pace of an incremental upgrade.
// +kubebuilder:validation:XValidation:rule="has(self.gatewayClassName) || has(self.gateway)",message="gatewayClassName is required, unless gateway names an existing Gateway"
type ClusterUpgradeOptions struct {
	// MaxSurgePercent is how much capacity the two clusters may have together beyond 100 percent.
	// +kubebuilder:default=100
	MaxSurgePercent *int32 `json:"maxSurgePercent,omitempty"`
	// StepSizePercent is the share of traffic that moves in one step.
	StepSizePercent *int32 `json:"stepSizePercent"`
	// IntervalSeconds is the time between steps.
	IntervalSeconds *int32 `json:"intervalSeconds"`
	// GatewayClassName is the class of the Gateway that is made to split the traffic.
	GatewayClassName string `json:"gatewayClassName,omitempty"`
	// Gateway is an existing Gateway to use in place of a new one.
	Gateway *GatewayReference `json:"gateway,omitempty"`
	// Hostnames limits the route to requests for these hosts.
	// +kubebuilder:validation:MaxItems=16
	Hostnames []string `json:"hostnames,omitempty"`
}

// The types of a RayService's conditions, besides Ready and SpecInvalid.
const (
	// ConditionUpgradeInProgress is true while there is a pending cluster beside the active one. It says what the upgrade waits for.
	ConditionUpgradeInProgress = "UpgradeInProgress"
	// ConditionRollbackInProgress is true while an incremental upgrade is being undone.
	ConditionRollbackInProgress = "RollbackInProgress"
	// ConditionUpgradeFailed is present from a missed progress deadline until the next edit of the spec.
	ConditionUpgradeFailed = "UpgradeFailed"
	// ConditionFailoverInProgress is present while the active cluster is being replaced because of its head.
	ConditionFailoverInProgress = "FailoverInProgress"
	// ConditionFailoverIncomplete is present while a drain could cost requests although spec.failover is set.
	ConditionFailoverIncomplete = "FailoverIncomplete"
	// ConditionDegraded is present while the active cluster, or a way to it, is not as the spec asks.
	ConditionDegraded = "Degraded"
	// ConditionServiceSuspending is true while a suspension deletes the clusters.
	ConditionServiceSuspending = "Suspending"
	// ConditionServiceSuspended is true once it has.
	ConditionServiceSuspended = "Suspended"
)

// RayServiceStatus is what the operator last observed of a service.
type RayServiceStatus struct {
	// Conditions describe the service as it is now.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ServiceStatus is Running while the Ready condition is true. Prefer the condition.
	ServiceStatus string `json:"serviceStatus,omitempty"`
	// Reason is what most needs attention, in one word, or Serving.
	Reason string `json:"reason,omitempty"`
	// Message explains reason.
	Message string `json:"message,omitempty"`
	// Upgrade describes the upgrade in progress.
	Upgrade *ServiceUpgradeStatus `json:"upgrade,omitempty"`
	// NumServeEndpoints is the number of ready pods that take requests.
	NumServeEndpoints int32 `json:"numServeEndpoints,omitempty"`
	// ActiveServiceStatus describes the cluster that serves.
	ActiveServiceStatus ServeClusterStatus `json:"activeServiceStatus,omitzero"`
	// PendingServiceStatus describes the cluster that is being prepared.
	PendingServiceStatus ServeClusterStatus `json:"pendingServiceStatus,omitzero"`
	// ObservedGeneration is the metadata.generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastUpdateTime is when this status last changed.
	LastUpdateTime *metav1.Time `json:"lastUpdateTime,omitempty"`
}

// ServiceUpgradeStatus describes an upgrade in progress.
type ServiceUpgradeStatus struct {
	// Cause names the fields whose change started it, a certificate near its end, a cordon or a lost head.
	Cause string `json:"cause,omitempty"`
	// StartTime is when it started.
	StartTime metav1.Time `json:"startTime"`
	// LastProgressTime is when it last took a step, or the spec was edited. The progress deadline counts from then.
	LastProgressTime metav1.Time `json:"lastProgressTime"`
}

// ServeClusterStatus describes one cluster of a RayService.
type ServeClusterStatus struct {
	// RayClusterName is the cluster's name.
	RayClusterName string `json:"rayClusterName,omitempty"`
	// RayClusterStatus is a copy of the cluster's status.
	RayClusterStatus RayClusterStatus `json:"rayClusterStatus,omitzero"`
	// ApplicationStatuses has Ray's status of each Serve application.
	ApplicationStatuses map[string]ApplicationStatus `json:"applicationStatuses,omitempty"`
	// TargetCapacity is the percentage of its replicas that the cluster runs in an incremental upgrade.
	TargetCapacity *int32 `json:"targetCapacity,omitempty"`
	// TrafficRoutedPercent is the cluster's share of traffic in an incremental upgrade.
	TrafficRoutedPercent *int32 `json:"trafficRoutedPercent,omitempty"`
	// LastTrafficMigratedTime is when that share last changed.
	LastTrafficMigratedTime *metav1.Time `json:"lastTrafficMigratedTime,omitempty"`
}

// ApplicationStatus is Ray's status of a Serve application.
type ApplicationStatus struct {
	// Status is Ray's word, such as RUNNING or DEPLOY_FAILED.
	Status string `json:"status,omitempty"`
	// Message is Ray's explanation.
	Message string `json:"message,omitempty"`
	// ServeDeploymentStatuses has Ray's status of each deployment.
	ServeDeploymentStatuses map[string]ServeDeploymentStatus `json:"serveDeploymentStatuses,omitempty"`
}

// ServeDeploymentStatus is Ray's status of a Serve deployment.
type ServeDeploymentStatus struct {
	// Status is Ray's word, such as HEALTHY or UPDATING.
	Status string `json:"status,omitempty"`
	// Message is Ray's explanation.
	Message string `json:"message,omitempty"`
}
