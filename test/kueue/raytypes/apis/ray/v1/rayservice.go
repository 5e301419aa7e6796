package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +kubebuilder:object:root=true
type RayService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   RayServiceSpec   `json:"spec,omitempty"`
	Status RayServiceStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type RayServiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RayService `json:"items"`
}

type RayServiceSpec struct {
	ManagedBy      *string        `json:"managedBy,omitempty"`
	RayClusterSpec RayClusterSpec `json:"rayClusterConfig"`
}

type RayServiceStatus struct {
	Conditions          []metav1.Condition `json:"conditions,omitempty"`
	ActiveServiceStatus ServingCluster     `json:"activeServiceStatus,omitempty"`
}

type ServingCluster struct {
	RayClusterName string `json:"rayClusterName,omitempty"`
}

// RayServiceReady is the condition that Kueue reads as "this service holds quota".
const RayServiceReady = "Ready"
