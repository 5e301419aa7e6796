package validate

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var storagePath = specPath.Child("gcsFaultToleranceOptions")

func (c *checker) forbidHeadEnv(name, message string) {
	head := rayspec.Head(c.spec)
	if _, set := head.Env(name); set {
		c.Faults.add(envPath(head), "%s %s", name, message)
	}
}

func (c *checker) forbidHeadParam(name, message string) {
	head := rayspec.Head(c.spec)
	if head.Params[name] != "" {
		c.Faults.add(head.Path.Child("rayStartParams").Key(name), "%s", message)
	}
}

// useOption is the message for a setting that has a field in gcsFaultToleranceOptions.
func useOption(name string) string {
	return "is not allowed: use " + storagePath.Child(name).String()
}

func (c *checker) faultTolerance() {
	if !rayspec.FaultTolerant(c.cluster) {
		c.forbidHeadEnv(rayspec.EnvRedisAddress,
			"is set but fault tolerance is off: use spec.gcsFaultToleranceOptions.redisAddress")
	}
	c.forbidHeadEnv(rayspec.EnvRedisUsername, useOption("redisUsername"))
	c.forbidHeadParam("redis-username", useOption("redisUsername"))

	options := c.spec.GcsFaultToleranceOptions
	if options == nil {
		return
	}
	for _, key := range []string{rayv1.AnnotationFaultTolerance, rayv1.AnnotationStorageNamespace} {
		if c.cluster.Annotations[key] != "" {
			c.Faults.add(annotationPath(key), "cannot be used with spec.gcsFaultToleranceOptions: remove it")
		}
	}
	c.forbidHeadParam("redis-password", useOption("redisPassword"))
	c.forbidHeadEnv(rayspec.EnvRedisPassword, useOption("redisPassword"))
	c.forbidHeadEnv(rayspec.EnvRedisAddress, useOption("redisAddress"))

	oneOf(c, storagePath.Child("backend"), options.Backend, rayv1.GcsBackendRedis, rayv1.GcsBackendRocksDB)
	if rayspec.UsesRocksDB(c.spec) {
		c.rocksDB(options)
	} else {
		c.redis(options)
	}
}

func (c *checker) redis(options *rayv1.GcsFaultToleranceOptions) {
	if options.Storage != nil {
		c.Faults.add(storagePath.Child("storage"), "is only for the backend rocksdb: remove it, or set backend to rocksdb")
	}
	if options.RedisAddress == "" {
		c.Warnings.add(storagePath.Child("redisAddress"), "is empty, so Ray keeps nothing outside the head: set it to host:port")
	}
	c.redisCredential(storagePath.Child("redisUsername"), options.RedisUsername)
	c.redisCredential(storagePath.Child("redisPassword"), options.RedisPassword)
}

func (c *checker) redisCredential(at *field.Path, credential *rayv1.RedisCredential) {
	if credential != nil && credential.Value != "" && credential.ValueFrom != nil {
		c.Faults.add(at, "has both value and valueFrom: keep one")
	}
}

func (c *checker) rocksDB(options *rayv1.GcsFaultToleranceOptions) {
	backendPath := storagePath.Child("backend")
	c.requireGate(backendPath, config.GateEmbeddedStorage)
	c.rocksDBVersion(backendPath)

	hasCredentials := options.RedisUsername != nil || options.RedisPassword != nil
	if options.RedisAddress != "" || hasCredentials || options.ExternalStorageNamespace != "" {
		c.Faults.add(backendPath,
			"rocksdb does not use redisAddress, redisUsername, redisPassword or externalStorageNamespace: remove them")
	}
	if options.Storage != nil {
		c.rocksDBStorage(options.Storage)
	}

	c.forbidHeadEnv(rayspec.EnvGCSStorage, "is set by the backend rocksdb: remove it")
	c.forbidHeadEnv(rayspec.EnvGCSStoragePath, "is set by the backend rocksdb: remove it")
	if head := rayspec.Head(c.spec); clashesWithStorageVolume(head) {
		c.Faults.add(head.Path.Child("template"), "the backend rocksdb adds the volume %s at %s: rename or move yours",
			desired.StorageVolume, desired.StorageMountPath)
	}
}

func (c *checker) rocksDBStorage(storage *rayv1.GcsStorage) {
	describesNewClaim := storage.Size != nil || storage.StorageClassName != nil || len(storage.AccessModes) > 0
	if storage.ClaimName != "" && describesNewClaim {
		c.Faults.add(storagePath.Child("storage", "claimName"),
			"names an existing claim: remove size, storageClassName and accessModes")
	}

	if path.IsAbs(storage.SubPath) || slices.Contains(strings.Split(storage.SubPath, "/"), "..") {
		c.Faults.add(storagePath.Child("storage", "subPath"),
			`must lie within the volume: write it with no leading "/" and no ".."`)
	}
}

func clashesWithStorageVolume(head rayspec.Group) bool {
	volumeClashes := func(volume corev1.Volume) bool { return volume.Name == desired.StorageVolume }
	mountClashes := func(mount corev1.VolumeMount) bool {
		return mount.Name == desired.StorageVolume || path.Clean(mount.MountPath) == desired.StorageMountPath
	}
	return slices.ContainsFunc(head.Template.Spec.Volumes, volumeClashes) ||
		slices.ContainsFunc(head.RayContainer().VolumeMounts, mountClashes)
}
