package validate

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// lastWithoutRocksDB is the latest Ray that is known to ignore that backend's settings.
const lastWithoutRocksDB = "2.54"

var storagePath = specPath.Child("gcsFaultToleranceOptions")

func annotationPath(key string) *field.Path { return field.NewPath("metadata", "annotations").Key(key) }

func (c *checker) forbidHeadEnv(name, cure string) {
	head := rayspec.Head(c.spec)
	if _, set := head.Env(name); set {
		c.Faults.add(envPath(head), "%s %s", name, cure)
	}
}

func (c *checker) forbidHeadParam(name, cure string) {
	if head := rayspec.Head(c.spec); head.Params[name] != "" {
		c.Faults.add(head.Path.Child("rayStartParams").Key(name), "%s", cure)
	}
}

func (c *checker) faultTolerance() {
	const use = "is not allowed: use spec.gcsFaultToleranceOptions."
	if !rayspec.FaultTolerant(c.cluster) {
		c.forbidHeadEnv(rayspec.EnvRedisAddress, "is set but fault tolerance is off: use spec.gcsFaultToleranceOptions.redisAddress")
	}
	c.forbidHeadEnv(rayspec.EnvRedisUsername, use+"redisUsername")
	c.forbidHeadParam("redis-username", use+"redisUsername")
	options := c.spec.GcsFaultToleranceOptions
	if options == nil {
		return
	}
	for _, key := range []string{rayv1.AnnotationFaultTolerance, rayv1.AnnotationStorageNamespace} {
		if c.cluster.Annotations[key] != "" {
			c.Faults.add(annotationPath(key), "cannot be used with spec.gcsFaultToleranceOptions: remove it")
		}
	}
	c.forbidHeadParam("redis-password", use+"redisPassword")
	c.forbidHeadEnv(rayspec.EnvRedisPassword, use+"redisPassword")
	c.forbidHeadEnv(rayspec.EnvRedisAddress, use+"redisAddress")
	oneOf(c, storagePath.Child("backend"), options.Backend, rayv1.GcsBackendRedis, rayv1.GcsBackendRocksDB)
	if rayspec.UsesRocksDB(c.spec) {
		c.rocksDB(options)
		return
	}
	if options.Storage != nil {
		c.Faults.add(storagePath.Child("storage"), "is for the backend rocksdb: remove it, or set backend")
	}
	if options.RedisAddress == "" {
		c.Warnings.add(storagePath.Child("redisAddress"), "is empty, so Ray keeps nothing outside the head: set it to host:port")
	}
	for i, credential := range []*rayv1.RedisCredential{options.RedisUsername, options.RedisPassword} {
		if credential != nil && credential.Value != "" && credential.ValueFrom != nil {
			c.Faults.add(storagePath.Child([]string{"redisUsername", "redisPassword"}[i]), "has both value and valueFrom: keep one")
		}
	}
}

func (c *checker) rocksDB(options *rayv1.GcsFaultToleranceOptions) {
	backend, head := storagePath.Child("backend"), rayspec.Head(c.spec)
	c.gate(backend, true, config.GateEmbeddedStorage)
	if ray, err := version.ParseGeneric(c.spec.RayVersion); err != nil {
		c.Warnings.add(backend, "Ray %s and earlier ignore rocksdb and keep nothing: set spec.rayVersion to have that checked", lastWithoutRocksDB)
	} else if ray.LessThan(version.MustParseGeneric(lastWithoutRocksDB).AddMinor(1)) {
		c.Faults.add(backend, "Ray %s has no rocksdb backend, and would keep nothing: use redis, or a later Ray", c.spec.RayVersion)
	}
	if options.RedisAddress != "" || options.RedisUsername != nil || options.RedisPassword != nil || options.ExternalStorageNamespace != "" {
		c.Faults.add(backend, "rocksdb has no use for redisAddress, redisUsername, redisPassword and externalStorageNamespace: remove them")
	}
	if s := ptr.Deref(options.Storage, rayv1.GcsStorage{}); s.ClaimName != "" && (s.Size != nil || s.StorageClassName != nil || len(s.AccessModes) > 0) {
		c.Faults.add(storagePath.Child("storage", "claimName"), "names an existing claim: remove size, storageClassName and accessModes")
	}
	if sub := ptr.Deref(options.Storage, rayv1.GcsStorage{}).SubPath; path.IsAbs(sub) || slices.Contains(strings.Split(sub, "/"), "..") {
		c.Faults.add(storagePath.Child("storage", "subPath"), "must lie within the volume: write it with no leading / and no ..")
	}
	c.forbidHeadEnv(rayspec.EnvGCSStorage, "is set by the backend rocksdb: remove it")
	c.forbidHeadEnv(rayspec.EnvGCSStoragePath, "is set by the backend rocksdb: remove it")
	if slices.ContainsFunc(head.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == desired.StorageVolume }) ||
		slices.ContainsFunc(head.RayContainer().VolumeMounts, func(m corev1.VolumeMount) bool {
			return m.Name == desired.StorageVolume || path.Clean(m.MountPath) == desired.StorageMountPath
		}) {
		c.Faults.add(head.Path.Child("template"), "the backend rocksdb adds the volume %s at %s: rename or move yours", desired.StorageVolume, desired.StorageMountPath)
	}
}

func envPath(group rayspec.Group) *field.Path {
	return group.Path.Child("template", "spec", "containers").Index(0).Child("env")
}
