package rayspec

import (
	"cmp"
	"strings"

	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// FaultTolerant reports whether GCS fault tolerance is asked for, in either form.
func FaultTolerant(cluster *rayv1.RayCluster) bool {
	return cluster.Spec.GcsFaultToleranceOptions != nil ||
		strings.EqualFold(cluster.Annotations[rayv1.AnnotationFaultTolerance], "true")
}

// UsesRocksDB reports whether the GCS keeps its data on a volume.
func UsesRocksDB(spec *rayv1.RayClusterSpec) bool {
	return spec.GcsFaultToleranceOptions != nil && spec.GcsFaultToleranceOptions.Backend == rayv1.GcsBackendRocksDB
}

// UsesRedis reports whether the GCS keeps its data in Redis.
func UsesRedis(cluster *rayv1.RayCluster) bool {
	return FaultTolerant(cluster) && !UsesRocksDB(&cluster.Spec)
}

// Names that Ray gives to its storage settings.
const (
	EnvRedisAddress     = "RAY_REDIS_ADDRESS"
	EnvRedisUsername    = "REDIS_USERNAME"
	EnvRedisPassword    = "REDIS_PASSWORD"
	EnvStorageNamespace = "RAY_external_storage_namespace"
	EnvGCSStorage       = "RAY_gcs_storage"
	EnvGCSStoragePath   = "RAY_gcs_storage_path"
)

// StorageNamespace keeps a cluster's Redis keys apart.
func StorageNamespace(cluster *rayv1.RayCluster) string {
	own, _ := Head(&cluster.Spec).Env(EnvStorageNamespace)
	options := ptr.Deref(cluster.Spec.GcsFaultToleranceOptions, rayv1.GcsFaultToleranceOptions{})
	annotated := cluster.Annotations[rayv1.AnnotationStorageNamespace]
	return cmp.Or(own.Value, options.ExternalStorageNamespace, annotated, string(cluster.UID))
}

// StorageOutlivesCluster reports whether a later cluster with the same spec would use the same GCS storage.
func StorageOutlivesCluster(cluster *rayv1.RayCluster) bool {
	if UsesRocksDB(&cluster.Spec) {
		volume := cluster.Spec.GcsFaultToleranceOptions.Storage
		return volume != nil && volume.ClaimName != ""
	}
	_, inEnv := Head(&cluster.Spec).Env(EnvStorageNamespace)
	isNamed := inEnv || StorageNamespace(cluster) != string(cluster.UID)
	return UsesRedis(cluster) && isNamed
}
