//go:build e2e

package e2e

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// onEachRay runs a test on the versions in RAY_VERSIONS, which `make e2e-matrix` sets, or else on the lab's default.
func onEachRay(t *testing.T, test func(t *testing.T, l lab, version string)) {
	versions := cmp.Or(os.Getenv("RAY_VERSIONS"), rayspec.StockImageVersion(fixture.Image))
	for version := range strings.FieldsSeq(versions) {
		t.Run(version, func(t *testing.T) { test(t, newLab(t, nil), version) })
	}
}

// tokenIfAny gives a token to the versions of Ray that have them.
func tokenIfAny(c *rayv1.RayCluster) {
	if rayspec.EffectiveVersion(&c.Spec).Has(rayspec.Tokens) {
		fixture.Token(c)
	}
}

// The cluster is a job's, so that it is the operator that must give an old autoscaler what it needs.
func TestMatrixJobOnAnAutoscaledClusterWithTLS(t *testing.T) {
	const task = `python -c 'import os, ray; print("ran on", ray.get(ray.remote(lambda: os.environ["RAY_CLOUD_INSTANCE_ID"]).remote()))'`
	onEachRay(t, func(t *testing.T, l lab, version string) {
		l.Patience *= 2
		l.Create(fixture.Job(rayv1.K8sJobMode, task+"; echo last line",
			fixture.Ray(version), headRunsNoTasks, fixture.TLS, tokenIfAny, fixture.Autoscaler(""), fixture.Replicas(0),
			func(c *rayv1.RayCluster) {
				c.Spec.RayVersion = ""
				// Autoscaler v1 can ask for a second worker while the first one joins.
				fixture.Workers(c).MaxReplicas = new(int32(1))
				fixture.Workers(c).Labels = map[string]string{"zone": "a"}
			}))
		l.requireEnd("j", succeeded)

		workers := l.Pods(worker)
		require.Len(t, workers, 1)
		assert.Regexp(t, "(?m)^ran on "+workers[0].Name+"\nlast line\n$", l.result("j")["log"])
		assert.NotRegexp(t, "^1", l.result("j")["log"], "an old Ray marks each chunk")
		l.awaitSubmitterLog("j", "last line\n")

		status := l.AwaitReady().Status
		assert.Equal(t, version, status.Head.RayVersion)
		assert.Nil(t, meta.FindStatusCondition(status.Conditions, rayv1.ConditionSpecWarning))
		assert.NoError(t, l.greetGCS(l.Secret("ray-head-secret-"+l.Name)))
		assert.Error(t, l.greetGCS(nil))
		assert.Equal(t, []string{"a"}, l.python(`result(*{n["Labels"].get("zone", "") for n in ray.nodes()})`))
		l.requireTokenIsJudgedRightly(rayspec.Version(version), workers[0])

		t.Log("the autoscaler removes the idle worker")
		l.Edit(func(c *rayv1.RayCluster) { c.Spec.AutoscalerOptions.IdleTimeoutSeconds = new(int32(1)) })
		l.AwaitPods(worker, 0)
	})
}

// requireTokenIsJudgedRightly compares the cluster's status with what a worker's agent tells a stranger.
func (l lab) requireTokenIsJudgedRightly(version rayspec.Version, pod corev1.Pod) {
	if !version.Has(rayspec.Tokens) {
		return
	}
	code, err := l.exec(pod, "", "curl", "-so", "/dev/null", "-w", "%{http_code}", "-d", "{}", "localhost:52365/api/job_agent/jobs/")
	require.NoError(l.T, err, code)
	if version.Has(rayspec.AgentDemandsToken) {
		assert.Equal(l.T, "401", code)
		assert.Nil(l.T, meta.FindStatusCondition(l.Cluster().Status.Conditions, rayv1.ConditionDashboardUnprotected))
		return
	}
	assert.Equal(l.T, "400", code, "the agent reads the request")
	l.AwaitCondition(rayv1.ConditionDashboardUnprotected, metav1.ConditionTrue, "AgentIgnoresToken")
}

func TestMatrixDrain(t *testing.T) {
	onEachRay(t, func(t *testing.T, l lab, version string) {
		l.CreateCluster(fixture.Ray(version), headRunsNoTasks, fixture.TLS, tokenIfAny, fixture.Drain(120))
		l.AwaitReady()
		evicted := l.Pods(worker)[0]
		finish := l.keepBusy(1)
		require.NoError(t, l.evict(evicted))
		l.Eventually(func(t *assert.CollectT) {
			out, _ := l.kubectl("", "logs", evicted.Name)
			assert.Contains(t, out, "Drain: this node takes no new work")
		})
		assert.Equal(t, []string{"0"}, finish()[:1], "the running task ends well")
		l.must("", "wait", "--for=delete", "--timeout=45s", "pod/"+evicted.Name)
	})
}

func TestMatrixServiceUpgrade(t *testing.T) {
	onEachRay(t, func(t *testing.T, l lab, version string) {
		l.createService(fixture.OnCluster(fixture.Ray(version), tokenIfAny))
		first := l.AwaitServing()
		fresh := l.startLoad(l.serveURL(), newConnections)
		kept := l.startLoad(l.serveURL(), keptConnections)

		l.EditService(says("b"), fixture.Version("2"), fixture.DeletionDelay(30))
		assert.NotEqual(t, first, l.awaitOnlyCluster())
		fresh.requireNoFailure("new cluster", "b2")
		kept.requireNoFailure("new cluster, keep-alive", "b2")

		t.Log("an application from Python does not count against the service")
		l.python(`
from ray import serve
@serve.deployment(ray_actor_options={"num_cpus": 1000})
def stuck(): pass
serve.api._run(stuck.bind(), name="stuck", route_prefix="/stuck", _blocking=False)
time.sleep(6)
result("deployed")`)
		assert.NotContains(t, l.AwaitServiceReason("Serving").ActiveServiceStatus.ApplicationStatuses, "stuck")
	})
}
