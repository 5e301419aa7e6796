package validate

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestLifecycleAndStorage(t *testing.T) {
	const storage, collector = "spec.gcsFaultToleranceOptions", "spec.historyServerOptions.collectorOptions.env"
	rocks := fixture.RocksDB(rayv1.GcsStorage{})
	checkResults(t, map[string]checkCase{
		"no budget": {edit: fixture.Rolling("0", "0%"), faults: []string{"spec.upgradeStrategy.maxUnavailable"}},
		"too many pods": {
			edit:   func(c *cluster) { c.Spec.WorkerGroupSpecs[0] = fixture.Group("a", 2000000000) },
			faults: []string{group + ".replicas"},
		},
		"no amount": {edit: fixture.Rolling("1", "many"), faults: []string{"spec.upgradeStrategy.maxSurge"}},
		"autoscaled surge": {
			edit:     both(fixture.Autoscaler(""), fixture.Rolling("1", "1")),
			warnings: []string{"spec.upgradeStrategy.maxSurge"},
		},
		"a job's idleness": {
			edit:   both(fixture.Idle(time.Hour, ""), fixture.Label(rayv1.LabelOriginKind, "RayJob")),
			faults: []string{"spec.idlePolicy"},
		},
		"redis": {edit: fixture.Redis("redis:6379")},
		"redis, both forms": {
			edit:   both(fixture.Redis("r:1"), fixture.Annotate(rayv1.AnnotationFaultTolerance, "true")),
			faults: []string{"metadata.annotations[ray.io/ft-enabled]"},
		},
		"rocksdb": {edit: rocks},
		"rocksdb, old Ray": {
			edit:   both(rocks, fixture.Ray("2.54.1")),
			faults: []string{storage + ".backend"},
		},
		"a claim and class": {
			edit:   fixture.RocksDB(rayv1.GcsStorage{ClaimName: "a", StorageClassName: new("b")}),
			faults: []string{storage + ".storage.claimName"},
		},
		"history":    {edit: fixture.History("STORAGE_BACKEND=AzureBlob", "AZURE_STORAGE_ACCOUNT_URL=a")},
		"no backend": {edit: fixture.History(), faults: []string{collector}},
		"no region":  {edit: fixture.History("STORAGE_BACKEND=s3"), faults: []string{collector}},
		"a hook in the way": {edit: both(fixture.Drain(5), func(c *cluster) {
			fixture.WorkerContainer(c).Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 1}}}
		}), faults: []string{group + ".drainTimeoutSeconds"}},
	})
}
