package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +kubebuilder:object:root=true
type RayCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   RayClusterSpec   `json:"spec,omitempty"`
	Status RayClusterStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type RayClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RayCluster `json:"items"`
}

type RayClusterSpec struct {
	Suspend                 *bool             `json:"suspend,omitempty"`
	ManagedBy               *string           `json:"managedBy,omitempty"`
	EnableInTreeAutoscaling *bool             `json:"enableInTreeAutoscaling,omitempty"`
	HeadGroupSpec           HeadGroupSpec     `json:"headGroupSpec"`
	WorkerGroupSpecs        []WorkerGroupSpec `json:"workerGroupSpecs,omitempty"`
}

type HeadGroupSpec struct {
	Template corev1.PodTemplateSpec `json:"template"`
}

// WorkerGroupSpec has every field of KubeRay's API, even those that Kueue never reads. Kueue's merge patch replaces
// the whole list of groups, so it erases any field that is missing here.
type WorkerGroupSpec struct {
	GroupName          string                 `json:"groupName"`
	Template           corev1.PodTemplateSpec `json:"template"`
	RayStartParams     map[string]string      `json:"rayStartParams,omitempty"`
	Resources          map[string]string      `json:"resources,omitempty"`
	Labels             map[string]string      `json:"labels,omitempty"`
	Replicas           *int32                 `json:"replicas,omitempty"`
	MinReplicas        *int32                 `json:"minReplicas"`
	MaxReplicas        *int32                 `json:"maxReplicas"`
	NumOfHosts         int32                  `json:"numOfHosts,omitempty"`
	Suspend            *bool                  `json:"suspend,omitempty"`
	IdleTimeoutSeconds *int32                 `json:"idleTimeoutSeconds,omitempty"`
	Priority           *int32                 `json:"priority,omitempty"`
	ScaleStrategy      ScaleStrategy          `json:"scaleStrategy,omitzero"`
}

type ScaleStrategy struct {
	WorkersToDelete []string `json:"workersToDelete,omitempty"`
}

type RayClusterStatus struct {
	State  string `json:"state,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// The values of a cluster's status.state that Kueue compares with.
const (
	Ready  = "ready"
	Failed = "failed"
)
