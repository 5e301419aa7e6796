//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/test/fixture"
)

// handlesItsFailures has every kind of end that is no finding.
const handlesItsFailures = `
@ray.remote(num_cpus=0)
class Helper:
    def nap(self, seconds): time.sleep(seconds)
@ray.remote(max_retries=1, retry_exceptions=True)
def flaky():
    if not os.path.exists("/tmp/tried"):
        open("/tmp/tried", "w")
        raise OSError("once")
@ray.remote(num_cpus=0)
def nap(): time.sleep(600)

killed = Helper.remote()
ray.get(killed.nap.remote(0))
killed.nap.remote(600)
ray.kill(killed)
cancelled, left = nap.remote(), nap.remote()
ray.get(flaky.options(resources={"watched": 0.1}).remote())
ray.cancel(cancelled)
time.sleep(2)
`

const (
	hog = `
@ray.remote(max_retries=0)
def hog():
    held = []
    while True:
        held.append(b"x" * (20 << 20))
        time.sleep(0.05)
`
	keepsDying = `
@ray.remote(max_restarts=-1, max_task_retries=-1, resources={"node:__internal_head__": 0.1})
class Fragile:
    def work(self):
        time.sleep(3)
        os._exit(3)
ray.get(Fragile.remote().work.remote())
`
	raises = `
@ray.remote(resources={"node:__internal_head__": 0.4})
def train(): raise ValueError("bad shape")
calls = [train.remote() for _ in range(3)]
ray.wait(calls, num_returns=3)
time.sleep(2)
ray.get(calls)
`
	// takesItsContainer does by hand what the kernel does under cgroups version 2, where one kill ends all processes.
	takesItsContainer = `
@ray.remote(max_retries=0, resources={"unwatched": 1})
def glutton():
    os.system("tail /dev/zero")
    os.kill(os.getppid(), 9)
    time.sleep(600)
ray.get(glutton.remote())
`
	needsAbsentPackage = `{pip: ["absent-${API_KEY}"], env_vars: {PIP_NO_INDEX: "1", API_KEY: hunter2secret}}`
)

// creates makes an object with the member's own rights.
func (m member) creates(kind string, object client.Object) {
	m.T.Helper()
	object.SetNamespace(m.Namespace)
	object.GetObjectKind().SetGroupVersionKind(rayv1.GroupVersion.WithKind(kind))
	manifest, err := json.Marshal(object)
	require.NoError(m.T, err)
	m.must(string(manifest), m.arguments("create -f -")...)
}

// startsScript runs Python on the cluster "c".
func (m member) startsScript(name, script, runtimeEnv string) {
	m.T.Helper()
	job := fixture.Job(rayv1.HTTPMode, "python - <<'END'\nimport os, time, ray\nray.init()\n"+script+"\nEND")
	job.Name = name
	job.Spec.RayClusterSpec = nil
	job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: "c"}
	job.Spec.RuntimeEnvYAML = runtimeEnv
	m.creates(rayv1.KindRayJob, job)
}

// isTold waits until the doctor exits with 1, and its first finding has a cause and some words. It gives the report.
func (m member) isTold(target, cause string, words ...string) doctor.Report {
	m.T.Helper()
	var report doctor.Report
	var out []byte
	assert.EventuallyWithT(m.T, func(t *assert.CollectT) {
		command := m.command(m.arguments("doctor --timeout=20s -o json " + target)...)
		out, _ = command.Output()
		report = doctor.Report{}
		require.NoError(t, json.Unmarshal(out, &report))
		require.NotEmpty(t, report.Findings)
		assert.Equal(t, 1, command.ProcessState.ExitCode())
		assert.Equal(t, cause, report.Findings[0].Cause)
		for _, word := range words {
			assert.Contains(t, string(out), word)
		}
	}, m.Patience, 2*time.Second, target)

	findings, _ := json.MarshalIndent(report.Findings, "", " ")
	m.T.Logf("doctor %s: %s, unchecked: %v", target, findings, report.Unchecked)
	assert.NotContains(m.T, string(out), "hunter2secret")
	return report
}

// smallGroup has no worker yet. Each gets 1Gi, a Ray resource of the group's name, and one variable.
func smallGroup(name string, variable corev1.EnvVar) rayv1.WorkerGroupSpec {
	group := fixture.Group(name, 0)
	group.Resources = map[string]string{name: "1"}
	group.RayStartParams = map[string]string{"object-store-memory": "80000000"}
	group.Template.Spec.Containers[0].Env = []corev1.EnvVar{variable}
	group.Template.Spec.Containers[0].Resources.Limits[corev1.ResourceMemory] = resource.MustParse("1Gi")
	return group
}

func TestDoctorSeesInsideRay(t *testing.T) {
	alice := onboardTeam(t, "{}")
	victor := alice.signIn("victor")
	alice.creates(rayv1.KindRayCluster, fixture.Cluster(fixture.Token, func(c *rayv1.RayCluster) {
		c.Spec.WorkerGroupSpecs = []rayv1.WorkerGroupSpec{
			smallGroup("watched", corev1.EnvVar{Name: "RAY_memory_usage_threshold", Value: "0.75"}),
			smallGroup("unwatched", corev1.EnvVar{Name: "RAY_memory_monitor_refresh_ms", Value: "0"}),
		}
		fixture.HeadContainer(c).Resources.Requests[corev1.ResourceCPU] = resource.MustParse("1")
	}))
	// The workers come second, so that the head has the CPU for its start.
	alice.runsKubectl("wait raycluster/c --for=condition=Ready --timeout=200s")
	alice.runsRay(0, "scale cluster c -w watched -r 1")
	alice.runsRay(0, "scale cluster c -w unwatched -r 1")
	alice.startsScript("handles", handlesItsFailures, "")
	alice.runsKubectl("wait rayjob/handles --for=condition=Complete --timeout=200s")
	alice.Eventually(func(t *assert.CollectT) {
		out, err := alice.command(alice.arguments("doctor c --timeout=20s")...).Output()
		assert.NoError(t, err)
		assert.Regexp(t, `\nNothing is wrong.\n$`, string(out))
	})
	assert.Contains(t, victor.runsRay(0, "doctor c"), "could not be read: Ray's tasks and actors")

	alice.Patience = 100 * time.Second
	alice.startsScript("env", "", needsAbsentPackage)
	alice.startsScript("monitor", hog+`ray.get(hog.options(resources={"watched": 1}).remote())`, "")
	alice.startsScript("kernel", hog+`ray.get(hog.options(resources={"unwatched": 1}).remote())`, "")
	alice.startsScript("raises", raises, "")
	for target, killer := range map[string]string{"rayjob/monitor": "memory monitor", "rayjob/kernel": "the kernel"} {
		assert.Len(t, alice.isTold(target, doctor.OutOfMemory, "Task hog", killer, "limit is 1Gi", `"Failed`).Findings, 1)
	}
	alice.isTold("rayjob/raises", doctor.TaskFailed, "3 tasks train failed with ValueError: bad shape", `"Failed`)

	alice.startsScript("container", takesItsContainer, "")
	alice.startsScript("dying", keepsDying, "")
	alice.isTold("rayjob/dying", doctor.ActorRestarting, "Actor Fragile kept dying")
	alice.isTold("rayjob/env", doctor.RuntimeEnvFailed, "No matching distribution found for absent-")
	whole := alice.isTold("rayjob/container", doctor.OutOfMemory, "Task glutton ran out", "OOMKilled at its memory", `"Failed`)
	assert.Len(t, whole.Findings, 1)
	ofCluster := alice.runsRay(1, "doctor c --timeout=20s")
	for _, where := range []string{"OutOfMemory, in job monitor", "ActorRestarting, in job dying", "RuntimeEnvFailed, in RayCluster c"} {
		assert.Contains(t, ofCluster, where)
	}
	alice.runsRay(0, "doctor rayjob/handles")

	alice.runsRay(0, "suspend c")
	alice.isTold("rayjob/dying", doctor.ClusterSuspended, "kubectl ray resume c")

	t.Log("a viewer learns the causes once the cluster is gone")
	alice.runsKubectl("delete raycluster c")
	victor.Patience = 10 * time.Second
	victor.isTold("rayjob/monitor", doctor.OutOfMemory, "Task hog", "1.00GB")
	victor.isTold("rayjob/container", doctor.OutOfMemory, "OOMKilled at its memory limit of 1Gi")
	victor.isTold("rayjob/kernel", doctor.WorkerDied, "the kernel killed it for memory")
	victor.isTold("rayjob/env", doctor.RuntimeEnvFailed, "No matching distribution found for absent-")
	victor.isTold("rayjob/raises", doctor.TaskFailed, "Task train failed with ValueError: bad shape")
	assert.Contains(t, victor.runsRay(0, "get job -o wide"), "ValueError: bad shape")
	assert.Contains(t, victor.runsKubectl("get rayjob raises -o wide"), "ValueError: bad shape")
}

func TestDoctorExplainsAHeadThatCannotStart(t *testing.T) {
	alice := onboardTeam(t, "{}")
	alone := func(name string, edit fixture.Edit) {
		alice.creates(rayv1.KindRayCluster, fixture.Cluster(fixture.Named(name), fixture.Replicas(0), headRunsNoTasks, edit))
	}
	alone("slow", func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Resources.Limits[corev1.ResourceCPU] = resource.MustParse("100m")
	})
	alone("tiny", func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Resources = corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("4")}}
	})

	t.Log("the head of c loses its GCS, and then stays down")
	alice.creates(rayv1.KindRayCluster, fixture.Cluster(headRunsNoTasks, func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).Resources.Requests[corev1.ResourceCPU] = resource.MustParse("1")
		fixture.HeadContainer(c).Command = []string{"[ ! -e /dev/shm/ran ] || { echo no licence; exit 7; }; touch /dev/shm/ran"}
	}))
	alice.runsKubectl("wait raycluster/c --for=condition=Ready --timeout=200s")
	_, _ = alice.kubectl("", "exec", alice.Cluster().Status.Head.PodName, "--", "sh", "-c", "kill -9 $(pidof gcs_server)")

	// The clean-up of a Redis that cannot be reached would hold each deletion for minutes.
	withRedis := []string{"nameless", "refused", "locked"}
	t.Cleanup(func() {
		for _, name := range withRedis {
			_, _ = alice.kubectl("", "delete", "raycluster", name, "--wait=false")
			_, _ = alice.kubectl("", "patch", "raycluster", name, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
		}
	})
	address, _ := alice.startRedis()
	alone("nameless", fixture.Redis("absent:6379"))
	alone("refused", fixture.Redis(strings.Replace(address, ":6379", ":6380", 1)))
	alone("locked", func(c *rayv1.RayCluster) {
		fixture.Redis(address)(c)
		c.Spec.GcsFaultToleranceOptions.RedisPassword = &rayv1.RedisCredential{Value: "hunter2secret"}
	})

	alice.Patience = 150 * time.Second
	alice.isTold("tiny", doctor.MemoryTooSmall, "4Gi")
	alice.isTold("refused", doctor.RedisUnreachable, "refused, or gets no answer", "Will retry")
	alice.isTold("nameless", doctor.RedisUnreachable, "absent:6379", "does not resolve")
	alice.isTold("locked", doctor.RedisUnreachable, "WRONGPASS")
	assert.Len(t, alice.isTold("c", doctor.Crash, "no licence", "died with its head").Findings, 1)
	alice.isTold("slow", doctor.HeadStartTimeout, "a CPU limit of 100m")
}
