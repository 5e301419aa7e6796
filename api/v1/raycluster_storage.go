package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// GcsBackend is where the GCS keeps its data.
// +kubebuilder:validation:Enum=redis;rocksdb
type GcsBackend string

// The values of gcsFaultToleranceOptions.backend.
const (
	GcsBackendRedis   GcsBackend = "redis"
	GcsBackendRocksDB GcsBackend = "rocksdb"
)

// GcsFaultToleranceOptions keeps the data of Ray's Global Control Service outside the head pod.
type GcsFaultToleranceOptions struct {
	// Backend is redis (the default) or rocksdb on a volume. Immutable.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="backend is immutable: create a new cluster to change it"
	Backend GcsBackend `json:"backend,omitempty"`
	// RedisAddress is host:port, or a redis:// or rediss:// URL.
	RedisAddress string `json:"redisAddress,omitempty"`
	// RedisUsername is the user to log in to Redis as.
	RedisUsername *RedisCredential `json:"redisUsername,omitempty"`
	// RedisPassword is that user's password.
	RedisPassword *RedisCredential `json:"redisPassword,omitempty"`
	// ExternalStorageNamespace keeps this cluster's Redis keys apart. The default is the cluster's UID.
	ExternalStorageNamespace string `json:"externalStorageNamespace,omitempty"`
	// CleanupResources replaces the 200m CPU and 256Mi of memory of the Job that removes a deleted cluster's keys from Redis.
	CleanupResources *corev1.ResourceRequirements `json:"cleanupResources,omitempty"`
	// Storage is the volume of the rocksdb backend.
	Storage *GcsStorage `json:"storage,omitempty"`
}

// RedisCredential is a value, or a reference to one.
type RedisCredential struct {
	// Value is the credential in plain text. Prefer valueFrom.
	Value string `json:"value,omitempty"`
	// ValueFrom reads the credential from a Secret or another source.
	ValueFrom *corev1.EnvVarSource `json:"valueFrom,omitempty"`
}

// GcsStorage is the volume of the rocksdb backend.
type GcsStorage struct {
	// ClaimName is an existing claim to use. Without it <cluster>-gcs-pvc is created.
	ClaimName string `json:"claimName,omitempty"`
	// Size of the created claim. The default is 1Gi.
	Size *resource.Quantity `json:"size,omitempty"`
	// StorageClassName of the created claim. The default is the Kubernetes cluster's.
	StorageClassName *string `json:"storageClassName,omitempty"`
	// AccessModes of the created claim. The default is ReadWriteOnce.
	AccessModes []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty"`
	// SubPath is the directory of the volume to use.
	SubPath string `json:"subPath,omitempty"`
	// DeletionPolicy says whether the created claim goes with the cluster (the default) or stays.
	// +kubebuilder:validation:Enum=DeleteWithCluster;Retain
	DeletionPolicy *string `json:"deletionPolicy,omitempty"`
}

// HistoryServerOptions adds a sidecar that exports Ray's events and logs.
type HistoryServerOptions struct {
	// CollectorOptions describes the sidecar.
	CollectorOptions *CollectorOptions `json:"collectorOptions,omitempty"`
}

// CollectorOptions describes the history collector's container.
type CollectorOptions struct {
	// Image of the collector.
	Image *string `json:"image,omitempty"`
	// ImagePullPolicy replaces IfNotPresent.
	ImagePullPolicy *corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// Resources replaces the container's default requests and limits.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// Env configures the collector: STORAGE_BACKEND, and that backend's variables.
	Env []corev1.EnvVar `json:"env,omitempty"`
}
