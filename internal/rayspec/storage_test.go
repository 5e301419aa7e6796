package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestUsesRedis(t *testing.T) {
	for cluster, want := range map[string]bool{
		`{}`: false,
		`metadata: {annotations: {ray.io/ft-enabled: "True"}}`: true,
		`spec: {gcsFaultToleranceOptions: {}}`:                 true,
		`spec: {gcsFaultToleranceOptions: {backend: rocksdb}}`: false,
	} {
		assert.Equal(t, want, UsesRedis(parse[rayv1.RayCluster](t, cluster)), cluster)
	}
}

func TestStorageNamespacePrecedence(t *testing.T) {
	cluster := parse[rayv1.RayCluster](t, `metadata: {uid: uid}`)
	assert.Equal(t, "uid", StorageNamespace(cluster))

	cluster.Annotations = map[string]string{rayv1.AnnotationStorageNamespace: "annotation"}
	assert.Equal(t, "annotation", StorageNamespace(cluster))

	cluster.Spec.GcsFaultToleranceOptions = &rayv1.GcsFaultToleranceOptions{ExternalStorageNamespace: "option"}
	assert.Equal(t, "option", StorageNamespace(cluster))

	cluster.Spec.HeadGroupSpec = parseSpec(t, headEnv(EnvStorageNamespace, "variable")).HeadGroupSpec
	assert.Equal(t, "variable", StorageNamespace(cluster))
}
