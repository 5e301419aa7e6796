package desired

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Where the head finds the volume of the rocksdb backend.
const (
	StorageVolume    = "gcs-storage"
	StorageMountPath = "/data/gcs"
)

func (b Builder) storageOptions() *rayv1.GcsFaultToleranceOptions {
	return cmp.Or(b.Cluster.Spec.GcsFaultToleranceOptions.DeepCopy(), &rayv1.GcsFaultToleranceOptions{})
}

func (b Builder) volumeOptions() rayv1.GcsStorage {
	return ptr.Deref(b.storageOptions().Storage, rayv1.GcsStorage{})
}

func (b Builder) hasRedisUsernames() bool {
	return !rayspec.EffectiveVersion(&b.Cluster.Spec).Lacks(rayspec.RedisUsername)
}

// redisParams refer to variables, so that no credential is in the pod's command.
func (b Builder) redisParams() map[string]string {
	options := b.storageOptions()
	params := map[string]string{}
	if options.RedisUsername != nil && b.hasRedisUsernames() {
		params["redis-username"] = "$" + rayspec.EnvRedisUsername
	}
	if options.RedisPassword != nil {
		params["redis-password"] = "$" + rayspec.EnvRedisPassword
	}
	return params
}

// quoteRedisFlags keeps the shell from splitting a credential that has a space.
func (b Builder) quoteRedisFlags(rayStart string) string {
	params := b.redisParams()
	for _, key := range slices.Sorted(maps.Keys(params)) {
		flag := "--" + key + "=" + params[key]
		rayStart = strings.Replace(rayStart, flag, `"`+flag+`"`, 1)
	}
	return rayStart
}

// addStorage tells the head where the GCS keeps its data, and workers to wait for a new head.
func (b Builder) addStorage(pod *corev1.Pod, group rayspec.Group) {
	if !rayspec.FaultTolerant(b.Cluster) {
		return
	}
	ray := &pod.Spec.Containers[0]
	if !group.IsHead() {
		defaultEnv(ray, env("RAY_gcs_rpc_server_reconnect_timeout_s", "600"))
		return
	}

	if rayspec.UsesRocksDB(&b.Cluster.Spec) {
		b.addRocksDB(pod, ray)
	} else {
		b.addRedisEnv(ray, group)
		pod.Annotations[rayv1.AnnotationStorageNamespace] = rayspec.StorageNamespace(b.Cluster)
	}
	pod.Annotations[rayv1.AnnotationGCSStore] = b.StoreID()
}

func (b Builder) addRocksDB(pod *corev1.Pod, ray *corev1.Container) {
	forceEnv(ray,
		env(rayspec.EnvGCSStorage, string(rayv1.GcsBackendRocksDB)),
		env(rayspec.EnvGCSStoragePath, StorageMountPath),
	)
	place := corev1.VolumeMount{
		Name:      StorageVolume,
		MountPath: StorageMountPath,
		SubPath:   b.volumeOptions().SubPath,
	}
	claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: b.ClaimName()}
	mount(pod, ray, place, corev1.VolumeSource{PersistentVolumeClaim: claim})
}

func (b Builder) addRedisEnv(ray *corev1.Container, head rayspec.Group) {
	defaultEnv(ray, env(rayspec.EnvStorageNamespace, rayspec.StorageNamespace(b.Cluster)))
	if b.Cluster.Spec.GcsFaultToleranceOptions == nil {
		if password, given := head.Params["redis-password"]; given {
			defaultEnv(ray, env(rayspec.EnvRedisPassword, password)) // for the clean-up
		}
		return
	}
	options := b.storageOptions()
	forceEnv(ray, env(rayspec.EnvRedisAddress, options.RedisAddress))
	if user := options.RedisUsername; user != nil && b.hasRedisUsernames() {
		forceEnv(ray, corev1.EnvVar{Name: rayspec.EnvRedisUsername, Value: user.Value, ValueFrom: user.ValueFrom})
	}
	if password := options.RedisPassword; password != nil {
		forceEnv(ray, corev1.EnvVar{Name: rayspec.EnvRedisPassword, Value: password.Value, ValueFrom: password.ValueFrom})
	}
}

// StoreID is the same for heads that would find the same data. It is empty without fault tolerance.
func (b Builder) StoreID() string {
	switch {
	case rayspec.UsesRocksDB(&b.Cluster.Spec):
		return Digest([]string{b.ClaimName(), b.volumeOptions().SubPath})
	case rayspec.UsesRedis(b.Cluster):
		own, _ := rayspec.Head(&b.Cluster.Spec).Env(rayspec.EnvRedisAddress)
		address := cmp.Or(b.storageOptions().RedisAddress, own.Value)
		withoutCredentials := address[strings.LastIndexByte(address, '@')+1:]
		return Digest([]string{withoutCredentials, rayspec.StorageNamespace(b.Cluster)})
	}
	return ""
}

// Claim builds the claim of the rocksdb backend, or is nil if the user brings their own.
func (b Builder) Claim() *corev1.PersistentVolumeClaim {
	options := b.volumeOptions()
	if options.ClaimName != "" {
		return nil
	}

	size := ptr.Deref(options.Size, resource.MustParse("1Gi"))
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: b.base(b.ClaimName()),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      options.AccessModes,
			StorageClassName: options.StorageClassName,
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
	}
	if len(options.AccessModes) == 0 {
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	if ptr.Deref(options.DeletionPolicy, "") == "Retain" {
		claim.OwnerReferences = nil
	}
	return claim
}
