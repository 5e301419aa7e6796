package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Annotations that the operator writes on a pool's clusters.
const (
	// AnnotationTemplateHash identifies the rayClusterSpec and the clusterMetadata that a cluster was made from.
	AnnotationTemplateHash = "heliostat.ray.io/pool-template"
	// AnnotationPoolGeneration is the pool's metadata.generation at that time.
	AnnotationPoolGeneration = "heliostat.ray.io/pool-generation"
)

// RayClusterPool keeps ready clusters, each of which serves one attempt of one RayJob.
//
// +genclient
// +genclient:method=GetScale,verb=get,subresource=scale,result=k8s.io/api/autoscaling/v1.Scale
// +genclient:method=UpdateScale,verb=update,subresource=scale,input=k8s.io/api/autoscaling/v1.Scale,result=k8s.io/api/autoscaling/v1.Scale
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.size,statuspath=.status.ready
// +kubebuilder:resource:categories=all,shortName=raypool
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 47 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",message="metadata.name must be at most 47 characters of a-z, 0-9 and '-', start with a letter and end with a letter or digit, because other objects are named after it"
// +kubebuilder:printcolumn:name="size",type=integer,JSONPath=".spec.size"
// +kubebuilder:printcolumn:name="ready",type=integer,JSONPath=".status.ready"
// +kubebuilder:printcolumn:name="starting",type=integer,JSONPath=".status.starting"
// +kubebuilder:printcolumn:name="taken",type=integer,JSONPath=".status.taken"
// +kubebuilder:printcolumn:name="max",type=integer,JSONPath=".spec.maxClusters"
// +kubebuilder:printcolumn:name="waiting jobs",type=integer,JSONPath=".status.waitingJobs"
// +kubebuilder:printcolumn:name="age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="owner",type=string,JSONPath=`.metadata.annotations.heliostat\.ray\.io/owner`,priority=1
// +kubebuilder:printcolumn:name="message",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].message",priority=1
type RayClusterPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the user asks for.
	Spec RayClusterPoolSpec `json:"spec"`
	// Status is what the operator last observed. Until it has, observedGeneration is 0.
	// +kubebuilder:default={observedGeneration: 0}
	// +optional
	Status RayClusterPoolStatus `json:"status,omitzero"`

	// DecodeError says why the stored object does not fit these types. Spec is then empty.
	DecodeError string `json:"-"`
}

// RayClusterPoolList is a list of RayClusterPools.
//
// +kubebuilder:object:root=true
type RayClusterPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RayClusterPool `json:"items"`
}

// RayClusterPoolSpec describes a pool's clusters, and how many it keeps.
type RayClusterPoolSpec struct {
	// Size is the number of ready clusters to keep that no job has. With 0, a cluster is started only for a job.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Size int32 `json:"size"`
	// MaxClusters limits those and the taken ones together. At the limit, jobs wait in order. The default is no limit.
	// +kubebuilder:validation:Minimum=1
	MaxClusters *int32 `json:"maxClusters,omitempty"`
	// ShrinkAfterSeconds deletes the idle clusters once no job has used the pool for that long. The next job, or an
	// edit, fills it again. The default is never.
	// +kubebuilder:validation:Minimum=1
	ShrinkAfterSeconds *int32 `json:"shrinkAfterSeconds,omitempty"`
	// ClusterMetadata is put on each RayCluster.
	ClusterMetadata ClusterMetadata `json:"clusterMetadata,omitzero"`
	// RayClusterSpec is the spec of each RayCluster. An edit replaces the clusters that no job has.
	RayClusterSpec rayv1.RayClusterSpec `json:"rayClusterSpec"`
}

// ClusterMetadata is put on each RayCluster of a pool.
type ClusterMetadata struct {
	// Labels of each RayCluster.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations of each RayCluster.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// RayClusterPoolStatus is what the operator last observed of a pool.
type RayClusterPoolStatus struct {
	// Ready is the number of clusters that a job could take and use at once.
	// +optional
	Ready int32 `json:"ready"`
	// Starting is the number of other clusters that no job has: they are not ready yet, or no longer.
	// +optional
	Starting int32 `json:"starting"`
	// Taken is the number of clusters that jobs have, which includes those that finished jobs keep.
	// +optional
	Taken int32 `json:"taken"`
	// WaitingJobs is the number of jobs that have no cluster yet.
	// +optional
	WaitingJobs int32 `json:"waitingJobs"`
	// UnusedSince is since when no job has waited for the pool or run on its clusters. It is kept only with
	// shrinkAfterSeconds, and an edit starts it anew.
	UnusedSince *metav1.Time `json:"unusedSince,omitempty"`
	// Conditions describe the pool as it is now. Start with Ready.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ObservedGeneration is the metadata.generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}
