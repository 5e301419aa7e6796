//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/test/fixture"
)

func (m member) createsPool(pool *poolv1.RayClusterPool) {
	m.T.Helper()
	pool.Namespace = m.Namespace
	pool.SetGroupVersionKind(poolv1.GroupVersion.WithKind(poolv1.KindRayClusterPool))
	manifest, err := json.Marshal(pool)
	require.NoError(m.T, err)
	m.must(string(manifest), m.arguments("create -f -")...)
	// The pool would replace the clusters that the lab's clean-up deletes.
	m.T.Cleanup(func() { _, _ = m.kubectl("", "delete", "rayclusterpools", "--all") })
}

func pooledScript(name, script string) *rayv1.RayJob {
	job := fixture.PooledJob("", "python - <<'END'\nimport os, socket, ray\nray.init()\n"+script+"\nEND")
	job.Name = name
	return job
}

// leavesATrace fails on a cluster where it has run before.
const leavesATrace = `
open("/tmp/trace", "x").close()
print("ran", "on", ray.get(ray.remote(lambda: socket.gethostname()).remote()), "as", os.environ["HELIOSTAT_JOB_NAME"])`

func TestFiveJobsAtOnceOnAPoolOfTwo(t *testing.T) {
	alice := onboardTeam(t, "{}")
	pool := fixture.Pool(2, fixture.Replicas(0), func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.Template.Spec.TerminationGracePeriodSeconds = new(int64(2))
	})
	// The lab has the CPU to start two heads at a time.
	pool.Spec.MaxClusters = new(int32(2))
	alice.createsPool(pool)
	alice.AwaitPool("Filled")

	var manifests []string
	for i := range 5 {
		job := pooledScript(fmt.Sprint("j", i), leavesATrace)
		job.Namespace = alice.Namespace
		job.SetGroupVersionKind(rayv1.GroupVersion.WithKind(rayv1.KindRayJob))
		manifest, err := json.Marshal(job)
		require.NoError(t, err)
		manifests = append(manifests, string(manifest))
	}
	alice.must(strings.Join(manifests, "\n"), alice.arguments("create -f -")...)
	alice.AwaitJob("j4", func(status *rayv1.RayJobStatus) bool {
		delay := meta.FindStatusCondition(status.Conditions, rayv1.ConditionComplete)
		return delay != nil && delay.Reason == "PoolFull"
	})
	t.Log("\n" + alice.runsKubectl("get rayclusterpools,rayjobs"))

	clusters := map[string]bool{}
	warm := 0
	for i := range 5 {
		job := alice.requireEnd(fmt.Sprint("j", i), "Complete/SUCCEEDED/")
		cluster := job.Status.RayClusterName
		clusters[cluster] = true
		if job.Status.Pool.Warm {
			warm++
		}
		alice.AwaitGone(cluster, &rayv1.RayCluster{})
		assert.Regexp(t, "ran on "+cluster+"-head[-a-z0-9]* as "+job.Name, alice.result(job.Name)["log"])
	}
	assert.Len(t, clusters, 5)
	assert.Equal(t, 2, warm)

	alice.runsKubectl("delete rayclusterpool p")
	alice.AwaitIdleClusters(0)
}

// A cron job's run fails once, and each attempt needs a worker from the autoscaler.
func TestLockedDownPoolServesACronJobThatIsRetried(t *testing.T) {
	withHistory(t)
	alice := onboardTeam(t, "{limits: {requireToken: true}}")
	alice.startAddon("netpol")
	pool := fixture.Pool(1, headRunsNoTasks, autoscaled(rayv1.AutoscalerV2), fixture.TLS, fixture.Token, fixture.DenyAll)
	pool.Spec.MaxClusters = new(int32(1))
	alice.createsPool(pool)
	alice.AwaitPool("Filled")
	warm := alice.AwaitIdleClusters(1)[0].Name

	cron := &rayv1.RayCronJob{ObjectMeta: alice.Meta("often")}
	cron.Spec.Schedule = "@every 5s"
	cron.Spec.ConcurrencyPolicy = rayv1.ForbidConcurrent
	cron.Spec.JobTemplate = pooledScript("", `
attempt = ray.get(ray.remote(lambda: os.environ["HELIOSTAT_JOB_ATTEMPT"]).remote())
print("a worker", "saw attempt", attempt)
assert attempt == "2"`).Spec
	cron.Spec.JobTemplate.BackoffLimit = new(int32(1))
	alice.creates(rayv1.KindRayCronJob, cron)
	alice.Eventually(func(t *assert.CollectT) {
		require.NoError(t, alice.Get(cron.Name, cron))
		assert.NotEmpty(t, cron.Status.Active)
	})
	run := cron.Status.Active[0].Name
	alice.Update(cron.Name, cron, func() { cron.Spec.Suspend = true })

	job := alice.requireEnd(run, "Complete/SUCCEEDED/")
	require.Len(t, job.Status.FailedAttempts, 1)
	assert.Equal(t, warm, job.Status.FailedAttempts[0].RayClusterName)
	assert.NotEqual(t, warm, job.Status.RayClusterName)
	alice.awaitSubmitterLog(run, "a worker saw attempt 2")

	alice.AwaitGone(job.Status.RayClusterName, &rayv1.RayCluster{})
	told := alice.runsRay(0, "history "+run)
	assert.Contains(t, told, "a worker saw attempt 2")
	assert.Contains(t, told, "Running entrypoint for job "+job.Status.JobID)
	assert.NotContains(t, alice.runsRay(0, "history"), "RayCluster", "an idle cluster has a record")
}
