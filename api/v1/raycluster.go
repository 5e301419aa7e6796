package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RayCluster is a Ray cluster: one head pod and any number of worker groups.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=all
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || (size(self.metadata.name) <= 53 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$'))",optionalOldSelf=true,message="metadata.name must be at most 53 characters of a-z, 0-9 and '-', start with a letter and end with a letter or digit, because other objects are named after it"
// +kubebuilder:printcolumn:name="desired workers",type=integer,JSONPath=".status.desiredWorkerReplicas"
// +kubebuilder:printcolumn:name="available workers",type=integer,JSONPath=".status.availableWorkerReplicas"
// +kubebuilder:printcolumn:name="cpus",type=string,JSONPath=".status.desiredCPU"
// +kubebuilder:printcolumn:name="memory",type=string,JSONPath=".status.desiredMemory"
// +kubebuilder:printcolumn:name="gpus",type=string,JSONPath=".status.desiredGPU"
// +kubebuilder:printcolumn:name="tpus",type=string,JSONPath=".status.desiredTPU",priority=1
// +kubebuilder:printcolumn:name="status",type=string,JSONPath=".status.state"
// +kubebuilder:printcolumn:name="age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="head pod IP",type=string,JSONPath=".status.head.podIP",priority=1
// +kubebuilder:printcolumn:name="head service IP",type=string,JSONPath=".status.head.serviceIP",priority=1
// +kubebuilder:printcolumn:name="reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="owner",type=string,JSONPath=`.metadata.annotations.heliostat\.ray\.io/owner`,priority=1
// +kubebuilder:printcolumn:name="message",type=string,JSONPath=".status.reason",priority=1
type RayCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the user asks for.
	Spec RayClusterSpec `json:"spec,omitempty"`
	// Status is what the operator last observed. Until it has, observedGeneration is 0.
	// +kubebuilder:default={observedGeneration: 0}
	Status RayClusterStatus `json:"status,omitzero"`

	// DecodeError says why the stored object does not fit these types. Spec is then empty.
	DecodeError string `json:"-"`
}

// RayClusterList is a list of RayClusters.
//
// +kubebuilder:object:root=true
type RayClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RayCluster `json:"items"`
}

// RayClusterSpec describes a Ray cluster.
type RayClusterSpec struct {
	// RayVersion is the version of Ray in the images. It chooses the probes and the default
	// autoscaler version, and some features need a minimum.
	RayVersion string `json:"rayVersion,omitempty"`
	// Suspend deletes every pod and keeps the rest. A suspension that has begun always completes.
	Suspend *bool `json:"suspend,omitempty"`
	// ManagedBy names the controller in charge: ray.io/kuberay-operator (this operator, the default)
	// or kueue.x-k8s.io/multikueue, with which this operator leaves the object alone. Immutable.
	// +kubebuilder:validation:XValidation:rule="self in ['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue']",message="managedBy must be ray.io/kuberay-operator or kueue.x-k8s.io/multikueue"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="managedBy is immutable: create a new object to change it"
	// +kubebuilder:validation:MaxLength=63
	ManagedBy *string `json:"managedBy,omitempty"`
	// UpgradeStrategy says what happens to running pods when the spec changes.
	UpgradeStrategy *RayClusterUpgradeStrategy `json:"upgradeStrategy,omitempty"`
	// EnableInTreeAutoscaling runs Ray's autoscaler in the head pod. It then owns each group's
	// replicas and scaleStrategy.
	EnableInTreeAutoscaling *bool `json:"enableInTreeAutoscaling,omitempty"`
	// AutoscalerOptions tunes the autoscaler and its container.
	AutoscalerOptions *AutoscalerOptions `json:"autoscalerOptions,omitempty"`
	// HeadServiceAnnotations are put on the head Service.
	HeadServiceAnnotations map[string]string `json:"headServiceAnnotations,omitempty"`
	// GcsFaultToleranceOptions keeps the cluster's metadata outside the head pod, so that it outlives it.
	GcsFaultToleranceOptions *GcsFaultToleranceOptions `json:"gcsFaultToleranceOptions,omitempty"`
	// AuthOptions makes Ray demand a token from every client.
	AuthOptions *AuthOptions `json:"authOptions,omitempty"`
	// NetworkPolicy isolates the cluster's pods with NetworkPolicies.
	NetworkPolicy *NetworkPolicyConfig `json:"networkPolicy,omitempty"`
	// ServiceMesh fixes all of Ray's ports and lists them in headless Services, as a mesh such as Istio needs.
	ServiceMesh *ServiceMesh `json:"serviceMesh,omitempty"`
	// TLSOptions encrypts and authenticates the traffic between Ray's processes.
	TLSOptions *TLSOptions `json:"tlsOptions,omitempty"`
	// PodFQDN gives the pods DNS names. TLS implies it, in the mode RegisterAsNodeAddress.
	PodFQDN *PodFQDN `json:"podFQDN,omitempty"`
	// HistoryServerOptions adds a sidecar that exports Ray's events and logs.
	HistoryServerOptions *HistoryServerOptions `json:"historyServerOptions,omitempty"`
	// DisruptionBudget protects the pods from evictions, such as a node's drain. Left empty, it refuses the
	// head's eviction and allows one pod of each worker group at a time.
	DisruptionBudget *DisruptionBudget `json:"disruptionBudget,omitempty"`
	// NodeLossTimeoutSeconds is how long a pod is waited for once Kubernetes has marked its node as not answering.
	// The pod is then replaced, unless it is a head with GCS fault tolerance. The default is 10.
	// +kubebuilder:validation:Minimum=0
	NodeLossTimeoutSeconds *int32 `json:"nodeLossTimeoutSeconds,omitempty"`
	// IdlePolicy shuts the cluster down when nothing has used it for a while.
	IdlePolicy *IdlePolicy `json:"idlePolicy,omitempty"`
	// HeadGroupSpec describes the head pod and its Service.
	HeadGroupSpec HeadGroupSpec `json:"headGroupSpec"`
	// WorkerGroupSpecs are the groups of identical workers. The autoscaler addresses groups by
	// position, so add new ones at the end.
	// +listType=map
	// +listMapKey=groupName
	// +kubebuilder:validation:MaxItems=256
	WorkerGroupSpecs []WorkerGroupSpec `json:"workerGroupSpecs,omitzero"`
}

// HeadGroupSpec describes the head pod and its Service.
// +kubebuilder:validation:XValidation:rule="!(has(self.ingressOptions) && has(self.ingressConfig))",message="ingressOptions and ingressConfig are the same field: keep one"
type HeadGroupSpec struct {
	// Template is the head pod. Its first container runs Ray.
	Template corev1.PodTemplateSpec `json:"template"`
	// RayStartParams are flags for `ray start`, without their dashes. Values reach the shell as
	// written, except that a JSON object or array is quoted.
	RayStartParams map[string]string `json:"rayStartParams,omitzero"`
	// Resources are the Ray resources that the node offers (CPU, GPU, memory or any custom name), as
	// Kubernetes quantities. What is left out is read from the container's limits.
	Resources map[string]string `json:"resources,omitempty"`
	// Labels are set both on the Ray node and on the pod.
	Labels map[string]string `json:"labels,omitempty"`
	// ServiceType is the type of the head Service. Empty or ClusterIP gives a headless Service.
	ServiceType corev1.ServiceType `json:"serviceType,omitempty"`
	// HeadService is the starting point of the head Service. Its selector and namespace are replaced.
	HeadService *corev1.Service `json:"headService,omitempty"`
	// EnableIngress exposes Ray's dashboard outside the Kubernetes cluster.
	EnableIngress *bool `json:"enableIngress,omitempty"`
	// IngressOptions shapes what enableIngress creates.
	IngressOptions *IngressOptions `json:"ingressOptions,omitempty"`
	// IngressConfig is another spelling of ingressOptions. Set only one of the two.
	IngressConfig *IngressOptions `json:"ingressConfig,omitempty"`
}

// WorkerGroupSpec describes a group of identical workers.
type WorkerGroupSpec struct {
	// GroupName is unique in the cluster, and becomes the pods' ray.io/group label.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$')",message="groupName becomes a label value: use letters, digits, '-', '_' and '.', and start and end with a letter or digit"
	// +kubebuilder:validation:XValidation:rule="self != 'headgroup'",message="groupName headgroup is the head's: choose another"
	GroupName string `json:"groupName"`
	// Template is each worker pod. Its first container runs Ray.
	Template corev1.PodTemplateSpec `json:"template"`
	// RayStartParams are flags for `ray start`, without their dashes. Values reach the shell as
	// written, except that a JSON object or array is quoted.
	RayStartParams map[string]string `json:"rayStartParams,omitzero"`
	// Resources are the Ray resources that each node offers (CPU, GPU, memory or any custom name), as
	// Kubernetes quantities. What is left out is read from the container's limits.
	Resources map[string]string `json:"resources,omitempty"`
	// Labels are set both on the Ray nodes and on the pods.
	Labels map[string]string `json:"labels,omitempty"`
	// Replicas is the wanted number of replicas. It is held between minReplicas and maxReplicas.
	// +kubebuilder:default=0
	Replicas *int32 `json:"replicas,omitempty"`
	// MinReplicas is the least number of replicas.
	// +kubebuilder:default=0
	MinReplicas *int32 `json:"minReplicas"`
	// MaxReplicas is the greatest number of replicas.
	// +kubebuilder:default=2147483647
	MaxReplicas *int32 `json:"maxReplicas"`
	// NumOfHosts is the number of pods in one replica. They are created and removed together.
	// +kubebuilder:default=1
	NumOfHosts int32 `json:"numOfHosts,omitempty"`
	// Suspend deletes this group's pods. It cannot be used with the autoscaler.
	Suspend *bool `json:"suspend,omitempty"`
	// IdleTimeoutSeconds overrides autoscalerOptions.idleTimeoutSeconds. It needs autoscaler v2.
	IdleTimeoutSeconds *int32 `json:"idleTimeoutSeconds,omitempty"`
	// Priority makes the autoscaler prefer this group to those with a lower one. It needs
	// autoscaler v2 and Ray 2.56.
	// +kubebuilder:default=0
	Priority *int32 `json:"priority,omitempty"`
	// DrainTimeoutSeconds is how long a worker that is to go may finish its tasks, while Ray gives it no new
	// ones. It is added to the pod's grace period, and applies to pods made after it is set.
	// +kubebuilder:validation:Minimum=0
	DrainTimeoutSeconds *int32 `json:"drainTimeoutSeconds,omitempty"`
	// ScaleStrategy names the pods to remove.
	ScaleStrategy ScaleStrategy `json:"scaleStrategy,omitzero"`
}

// ScaleStrategy names the pods to remove.
type ScaleStrategy struct {
	// WorkersToDelete are pods of this group that are deleted whatever replicas says. Lower replicas
	// in the same edit, or they are replaced.
	WorkersToDelete []string `json:"workersToDelete,omitempty"`
}

// AutoscalerVersion is a generation of Ray's autoscaler.
// +kubebuilder:validation:Enum=v1;v2
type AutoscalerVersion string

// The values of autoscalerOptions.version.
const (
	AutoscalerV1 AutoscalerVersion = "v1"
	AutoscalerV2 AutoscalerVersion = "v2"
)

// AutoscalerOptions tunes Ray's autoscaler and its container.
type AutoscalerOptions struct {
	// Version of the autoscaler. If unset Ray chooses: v2 from Ray 2.47.
	Version *AutoscalerVersion `json:"version,omitempty"`
	// IdleTimeoutSeconds is how long a worker may idle before it is removed. Ray's default is 60.
	IdleTimeoutSeconds *int32 `json:"idleTimeoutSeconds,omitempty"`
	// UpscalingMode Conservative limits the pending workers to the number running. Default and
	// Aggressive set no limit.
	// +kubebuilder:validation:Enum=Default;Aggressive;Conservative
	UpscalingMode *string `json:"upscalingMode,omitempty"`
	// Image replaces the container's image, which is otherwise the head's.
	Image *string `json:"image,omitempty"`
	// ImagePullPolicy replaces IfNotPresent.
	ImagePullPolicy *corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// Resources replaces the container's 500m CPU and 512Mi of memory.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// SecurityContext replaces the container's, which otherwise has the restrictions of the head's Ray container.
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`
	// Command replaces the container's command.
	Command []string `json:"command,omitempty"`
	// Args replaces the container's arguments.
	Args []string `json:"args,omitempty"`
	// Env is appended to the container's environment.
	Env []corev1.EnvVar `json:"env,omitempty"`
	// EnvFrom is appended to the container's environment sources.
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// VolumeMounts is appended to the container's mounts.
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
}
