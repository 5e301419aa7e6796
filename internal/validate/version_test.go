package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func stated(version string) fixture.Edit { return func(c *cluster) { c.Spec.RayVersion = version } }

func TestRayVersion(t *testing.T) {
	const version, backend = "spec.rayVersion", "spec.gcsFaultToleranceOptions.backend"
	running := func(c *cluster) { c.Status.State = rayv1.ClusterReady }
	rocks := fixture.RocksDB(rayv1.GcsStorage{})
	olderImage := both(fixture.Ray("2.46.0"), stated("2.54.0"))

	checkResults(t, map[string]checkCase{
		"fewer parts": warnings(stated("2.54")),
		"unreadable":  warnings(stated("nightly")),
		"tag differs": warnings(stated("2.53.0"), version),
		"unsupported": warnings(fixture.Ray("2.37.0"), version),
		"worker differs": warnings(func(c *cluster) {
			fixture.WorkerContainer(c).Image = "rayproject/ray:2.53.0-gpu"
		}, group+".template.spec.containers[0].image"),

		"token, by the tag alone":    warnings(both(fixture.Token, stated(""))),
		"token, older image":         {edit: both(fixture.Token, olderImage), faults: []string{"spec.authOptions"}, warnings: []string{version}},
		"token, older image running": warnings(both(fixture.Token, olderImage, running), "spec.authOptions", version),

		"rocksdb on 2.56":      warnings(both(rocks, fixture.Ray("2.56.0")), backend),
		"rocksdb, older image": warnings(both(rocks, fixture.Images(fixture.Image)), backend, version),
		"Redis user on 2.39": warnings(both(fixture.Ray("2.39.0"), fixture.Redis("r"), func(c *cluster) {
			c.Spec.GcsFaultToleranceOptions.RedisUsername = &rayv1.RedisCredential{Value: "me"}
		}), "spec.gcsFaultToleranceOptions.redisUsername"),

		"entrypoint of 2.61": warnings(both(fixture.OwnImage("2.61.0"), func(c *cluster) {
			fixture.HeadContainer(c).Args = []string{"ray start --head"}
		}), headEnv),
		"HAProxy": warnings(both(
			fixture.Ray("2.55.0"),
			fixture.Label(rayv1.LabelOriginKind, rayv1.KindRayService),
			setHeadEnv("RAY_SERVE_ENABLE_HA_PROXY", "1"),
		), headEnv),
	})
}

func TestWarningsGoByWhatTheHeadReports(t *testing.T) {
	c := fixture.Cluster(fixture.RocksDB(rayv1.GcsStorage{}), fixture.OwnImage("2.60.0"))
	assert.Empty(t, WarningsOn("2.60.0", c, config.Default()))

	warnings := WarningsOn("2.37.0", c, config.Default()).String()
	assert.Contains(t, warnings, "the head reports Ray 2.37.0, but the pods were built for 2.60.0")
	assert.Contains(t, warnings, "Ray 2.37.0 is not supported")
	assert.Contains(t, warnings, "Ray 2.37.0 has no rocksdb backend")
}

func TestOldAutoscaler(t *testing.T) {
	emptyParams := func(c *cluster) {
		c.Spec.HeadGroupSpec.RayStartParams = texts{}
		fixture.Workers(c).RayStartParams = texts{}
	}
	checkResults(t, map[string]checkCase{
		"no rayStartParams":    warnings(both(), head+".rayStartParams", group+".rayStartParams"),
		"empty rayStartParams": warnings(emptyParams),
		"only a request": warnings(both(emptyParams, func(c *cluster) {
			delete(fixture.WorkerContainer(c).Resources.Limits, corev1.ResourceCPU)
		}), group),
		"v2's field was accepted on 2.47": warnings(both(fixture.Ray("2.47.0"), func(c *cluster) {
			fixture.Workers(c).IdleTimeoutSeconds = new(int32(5))
		}), group+".idleTimeoutSeconds"),
	}, fixture.Autoscaler(""), fixture.Ray("2.39.0"))
}

func TestServiceWhoseTokenIsIgnoredStaysManaged(t *testing.T) {
	service := &rayv1.RayService{}
	service.Name = "s"
	service.Spec.RayClusterConfig = fixture.Cluster(fixture.Token, fixture.Ray("2.46.0"), stated("2.54.0")).Spec
	result := checkService(service, config.Default())
	assert.Empty(t, result.Faults)
	assert.Contains(t, fieldsOf(result.Warnings), "spec.rayClusterConfig.authOptions")
}
