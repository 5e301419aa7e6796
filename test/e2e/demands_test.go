//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// demandingScript asks for what its argument names, and waits for it.
const demandingScript = `import sys, time, ray

@ray.remote
def work() -> None:
    time.sleep(600)

ray.init()
if sys.argv[1] == "gpu":
    waits = [work.options(num_gpus=1).remote()]
elif sys.argv[1] == "large":
    waits = [work.options(num_cpus=64).remote(), ray.util.placement_group([{"CPU": 1}] * 2, "STRICT_SPREAD").ready()]
else:
    waits = [work.remote() for _ in range(3)]
print("has asked", flush=True)
ray.get(waits)
`

const gpuDeployment = `from ray import serve

@serve.deployment(ray_actor_options={"num_cpus": 0, "num_gpus": 1})
class Model:
    pass

app = Model.bind()
`

func TestTeamUserLearnsWhyWorkIsNotPlaced(t *testing.T) {
	alice := onboardTeam(t, "{}")
	victor := alice.signIn("victor")
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "demand.py"), []byte(demandingScript), 0o644))
	alice.runsRay(0, "create cluster c --ray-version 2.54.0 --no-cpu-limits --head-cpu 100m --head-memory 3Gi "+
		"--head-ray-start-params num-cpus=0 --worker-cpu 100m --worker-memory 1Gi --worker-replicas 0 "+
		"--autoscaler v2 --max-replicas 1 --wait")
	const submit = "job submit -c c --working-dir . --name "

	t.Log("job submit says it, while two more jobs start")
	_, says := alice.background(alice.arguments(submit + "gpu -- python demand.py gpu")...)
	alice.runsRay(0, submit+"large --no-wait -- python demand.py large")
	alice.runsRay(0, submit+"many --no-wait -- python demand.py many")
	says("has asked")
	asked := time.Now()
	t.Log(says(`Waiting: 1 task wants \{CPU: 1, GPU: 1\}, and no group has a GPU.*`)[0])
	t.Logf("job submit said so %s after the task was made", time.Since(asked).Round(time.Second))

	t.Log("each job of the shared cluster has its own cause")
	alice.diagnoses("rayjob/gpu", "NoSuchResource", "no group has a GPU", "--worker-gpu 1")
	alice.diagnoses("rayjob/large", "LargerThanAnyNode", "{CPU: 64}", "the largest is group", "PlacementGroupTooLarge")
	alice.diagnoses("rayjob/many", "GroupAtMaximum", "2 tasks want {CPU: 1}", "is at maxReplicas (1)", "--max-replicas 2")
	assert.NotContains(t, alice.runsRay(1, "doctor rayjob/many"), "GPU")
	assert.Contains(t, alice.runsRay(1, "doctor rayjob/gpu"), "NoSuchResource")
	assert.Contains(t, alice.runsRay(1, "doctor rayjob/large"), "LargerThanAnyNode")
	assert.Contains(t, victor.runsRay(1, "doctor c"), "GroupAtMaximum")
	assert.Contains(t, alice.runsRay(0, "get clusters"), "NoSuchResource")
	assert.Contains(t, alice.runsKubectl("get rayjobs"), "LargerThanAnyNode")
	assert.Contains(t, alice.runsKubectl("events --for rayjob/gpu"), "NoSuchResource")
	assert.True(t, meta.IsStatusConditionTrue(alice.Cluster().Status.Conditions, rayv1.ConditionReady))

	t.Log("the condition goes with the demands")
	alice.runsKubectl("delete rayjob gpu large many")
	alice.Eventually(func(t *assert.CollectT) {
		assert.Nil(t, meta.FindStatusCondition(alice.Cluster().Status.Conditions, rayv1.ConditionDemandsUnmet))
	})
	alice.runsKubectl("delete raycluster c")
}

func TestTeamUserLearnsWhyWorkOfServeIsNotPlaced(t *testing.T) {
	alice := onboardTeam(t, "{}")
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "model.py"), []byte(gpuDeployment), 0o644))

	_, says := alice.background(alice.arguments("serve deploy s model:app --ray-version 2.54.0 --no-cpu-limits " +
		"--head-cpu 100m --head-memory 3Gi --worker-replicas 0")...)
	t.Log(says(`Waiting: 1 replica of Serve deployment Model wants \{GPU: 1\}, and no group has a GPU.*`)[0])

	status := alice.AwaitServiceReason("NoSuchResource")
	assert.True(t, meta.IsStatusConditionPresentAndEqual(status.Conditions, rayv1.ConditionDemandsUnmet, metav1.ConditionTrue))
	assert.Nil(t, meta.FindStatusCondition(status.Conditions, rayv1.ConditionStalled))
	assert.Contains(t, alice.runsRay(1, "doctor rayservice/s"), "ray_actor_options")
	alice.runsKubectl("delete rayservice s")
}
