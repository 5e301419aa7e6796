package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +kubebuilder:object:root=true
type RayJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   RayJobSpec   `json:"spec,omitempty"`
	Status RayJobStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type RayJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RayJob `json:"items"`
}

type RayJobSpec struct {
	Suspend                  bool                    `json:"suspend,omitempty"`
	ManagedBy                *string                 `json:"managedBy,omitempty"`
	SubmissionMode           string                  `json:"submissionMode,omitempty"`
	ShutdownAfterJobFinishes bool                    `json:"shutdownAfterJobFinishes,omitempty"`
	ClusterSelector          map[string]string       `json:"clusterSelector,omitempty"`
	RayClusterSpec           *RayClusterSpec         `json:"rayClusterSpec,omitempty"`
	SubmitterPodTemplate     *corev1.PodTemplateSpec `json:"submitterPodTemplate,omitempty"`
}

type RayJobStatus struct {
	JobDeploymentStatus string           `json:"jobDeploymentStatus,omitempty"`
	JobStatus           string           `json:"jobStatus,omitempty"`
	Message             string           `json:"message,omitempty"`
	RayClusterName      string           `json:"rayClusterName,omitempty"`
	RayClusterStatus    RayClusterStatus `json:"rayClusterStatus,omitempty"`
}

// The values of submissionMode, jobStatus and jobDeploymentStatus that Kueue compares with.
const (
	K8sJobMode = "K8sJobMode"

	JobStatusSucceeded = "SUCCEEDED"

	JobDeploymentStatusNew       = ""
	JobDeploymentStatusSuspended = "Suspended"
	JobDeploymentStatusComplete  = "Complete"
	JobDeploymentStatusFailed    = "Failed"
)
