package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterState is the coarse state that Kueue and kubectl ray read.
type ClusterState string

// The values of a RayCluster's status.state.
const (
	ClusterReady     ClusterState = "ready"
	ClusterSuspended ClusterState = "suspended"
)

// The types of a RayCluster's conditions.
const (
	// ConditionReady is true while the head and every wanted worker are ready.
	ConditionReady = "Ready"
	// ConditionHeadPodReady mirrors the head pod's readiness.
	ConditionHeadPodReady = "HeadPodReady"
	// ConditionProvisioned is true from the first time that all pods were ready until a suspension.
	ConditionProvisioned = "RayClusterProvisioned"
	// ConditionReplicaFailure is present while a pod cannot be created or deleted.
	ConditionReplicaFailure = "ReplicaFailure"
	// ConditionSuspending is true while a suspension deletes the pods.
	ConditionSuspending = "RayClusterSuspending"
	// ConditionSuspended is true once a suspension has deleted the pods.
	ConditionSuspended = "RayClusterSuspended"
	// ConditionSpecInvalid is present while the spec has faults. It lists them all.
	ConditionSpecInvalid = "SpecInvalid"
	// ConditionSpecWarning is present while the spec is valid but unlikely to do what was meant.
	ConditionSpecWarning = "SpecWarning"
	// ConditionNotImplemented is for a field that a release accepts and does not act on. This release has none.
	ConditionNotImplemented = "NotImplemented"
	// ConditionPodsOutdated is present while pods run that were made from an earlier spec.
	ConditionPodsOutdated = "PodsOutdated"
	// ConditionIdleShutdown is present from the warning before an idle cluster's shutdown until it is used, or resumed.
	ConditionIdleShutdown = "IdleShutdown"
	// ConditionDrifted is present, on a RayService too, while something adopted differs from the spec and is left so.
	ConditionDrifted = "Drifted"
	// ConditionRestartRequired is present while a change to TLS, auth or pod names waits for all pods to restart.
	ConditionRestartRequired = "RestartRequired"
	// ConditionCertificateExpiring is present while a pod runs with a certificate that is near its end, or past it.
	ConditionCertificateExpiring = "CertificateExpiring"
	// ConditionDashboardUnprotected is present while a cluster with TLS or an ingress demands no token, or Ray ignores one.
	ConditionDashboardUnprotected = "DashboardUnprotected"
	// ConditionTrafficBlocked is present while the network policies may deny traffic that the cluster needs.
	ConditionTrafficBlocked = "TrafficBlocked"
)

// RayClusterStatus is what the operator last observed of a cluster.
type RayClusterStatus struct {
	// State turns ready when all pods first are, and is suspended while a suspension has removed them.
	// It does not fall back when a pod fails, because Kueue would evict the workload: the Ready
	// condition tells how the cluster is now.
	State ClusterState `json:"state,omitempty"`
	// StateTransitionTimes is when each state was last entered.
	StateTransitionTimes map[ClusterState]metav1.Time `json:"stateTransitionTimes,omitempty"`
	// Reason is the message of the Ready condition. It is empty when all is well.
	Reason string `json:"reason,omitempty"`
	// Conditions describe the cluster as it is now. Start with Ready.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// DesiredWorkerReplicas is the number of worker pods wanted, over all unsuspended groups.
	DesiredWorkerReplicas int32 `json:"desiredWorkerReplicas,omitempty"`
	// MinWorkerReplicas is the least number of worker pods.
	MinWorkerReplicas int32 `json:"minWorkerReplicas,omitempty"`
	// MaxWorkerReplicas is the greatest number of worker pods.
	MaxWorkerReplicas int32 `json:"maxWorkerReplicas,omitempty"`
	// AvailableWorkerReplicas is the number of worker pods that are running.
	AvailableWorkerReplicas int32 `json:"availableWorkerReplicas,omitempty"`
	// ReadyWorkerReplicas is the number of worker pods that are running and ready.
	ReadyWorkerReplicas int32 `json:"readyWorkerReplicas,omitempty"`
	// WorkerGroups has the counts of each group, and the cause of any shortfall.
	// +listType=atomic
	WorkerGroups []WorkerGroupStatus `json:"workerGroups,omitempty"`
	// LastWorkerDisruption is the latest worker that was evicted, preempted or on a lost node.
	LastWorkerDisruption *PodDisruption `json:"lastWorkerDisruption,omitempty"`
	// DesiredCPU is the CPU that the head and the wanted workers request.
	DesiredCPU resource.Quantity `json:"desiredCPU,omitempty"`
	// DesiredMemory is the memory that they request.
	DesiredMemory resource.Quantity `json:"desiredMemory,omitempty"`
	// DesiredGPU is the number of GPUs that they request.
	DesiredGPU resource.Quantity `json:"desiredGPU,omitempty"`
	// DesiredTPU is the number of TPUs that they request.
	DesiredTPU resource.Quantity `json:"desiredTPU,omitempty"`
	// Head says where the head is.
	Head HeadInfo `json:"head,omitzero"`
	// Endpoints maps each port name of the head Service to its node port, or else its target port.
	Endpoints map[string]string `json:"endpoints,omitempty"`
	// DashboardURL is the dashboard's address: through the ingress if that has one, or else inside the Kubernetes cluster.
	DashboardURL string `json:"dashboardURL,omitempty"`
	// Activity tells whether a cluster with an idlePolicy is in use.
	Activity *ActivityStatus `json:"activity,omitempty"`
	// Demands are the tasks, actors and placement groups that Ray has not placed, with the worst first. At most 16 are listed.
	// +listType=atomic
	Demands []DemandStatus `json:"demands,omitempty"`
	// TLS describes the certificates, if the cluster runs with TLS.
	TLS *TLSStatus `json:"tls,omitempty"`
	// ObservedGeneration is the metadata.generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastUpdateTime is when this status last changed.
	// +nullable
	LastUpdateTime *metav1.Time `json:"lastUpdateTime,omitempty"`
}

// HeadInfo says where the head is.
type HeadInfo struct {
	// PodName is the head pod's name.
	PodName string `json:"podName,omitempty"`
	// PodIP is the head pod's address.
	PodIP string `json:"podIP,omitempty"`
	// ServiceName is the head Service's name.
	ServiceName string `json:"serviceName,omitempty"`
	// ServiceIP is the head Service's address, or the pod's if the Service is headless.
	ServiceIP string `json:"serviceIP,omitempty"`
	// RayVersion is the version of Ray that the head reports. It is empty if the operator cannot reach the dashboard.
	RayVersion string `json:"rayVersion,omitempty"`
	// Created tells, for the cluster of a SidecarMode job, that its one head has been made.
	Created bool `json:"created,omitempty"`
	// Lost tells that the head is gone or dead, and will not be replaced.
	Lost bool `json:"lost,omitempty"`
	// LastFailure is the latest head pod that failed and was replaced, for ten minutes after.
	LastFailure *PodFailure `json:"lastFailure,omitempty"`
	// LastDisruption is the latest head pod that was evicted, preempted or on a lost node.
	LastDisruption *PodDisruption `json:"lastDisruption,omitempty"`
}

// WorkerGroupStatus counts one group's pods. Pods that are being deleted are left out.
type WorkerGroupStatus struct {
	// GroupName is the group's name in the spec.
	GroupName string `json:"groupName"`
	// DesiredReplicas is the number of pods wanted.
	DesiredReplicas int32 `json:"desiredReplicas"`
	// Replicas is the number of pods that exist.
	Replicas int32 `json:"replicas"`
	// ReadyReplicas is the number of pods that are running and ready.
	ReadyReplicas int32 `json:"readyReplicas"`
	// UpdatedReplicas is the number of pods made from the present spec.
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// Reason is the leading cause of a shortfall of ready pods, in one word.
	Reason string `json:"reason,omitempty"`
	// Message explains reason.
	Message string `json:"message,omitempty"`
	// LastFailure is the latest pod that failed and was replaced, for ten minutes after.
	LastFailure *PodFailure `json:"lastFailure,omitempty"`
}

// PodFailure records a pod that failed and was replaced.
type PodFailure struct {
	// Reason is why the pod failed, in one word.
	Reason string `json:"reason"`
	// Message explains reason.
	Message string `json:"message,omitempty"`
	// Time is when the pod was replaced.
	Time metav1.Time `json:"time"`
	// Count is how many times in a row a replacement has been needed. It sets the back-off.
	Count int32 `json:"count"`
}

// PodDisruption records a pod that was taken away through no fault of its own.
type PodDisruption struct {
	// PodName is the pod's name.
	PodName string `json:"podName"`
	// NodeName is the node that it ran on.
	NodeName string `json:"nodeName,omitempty"`
	// Reason is NodeLost, Evicted or Preempted.
	Reason string `json:"reason"`
	// Message explains reason.
	Message string `json:"message,omitempty"`
	// Time is when Kubernetes marked the pod. A lost node has by then been silent for about 50 seconds.
	Time metav1.Time `json:"time"`
}
