//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestKueueHoldsStoredCodeThatIsStoppedAndRerun(t *testing.T) {
	alice := onboardTeam(t, "{defaults: {queue: queue}}")
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "square.py"), []byte(squareScript), 0o644))
	alice.startKueue()
	alice.takeAllQuota()

	const submit = "job submit --no-wait --working-dir=. --worker-replicas=0 --output=results --name="
	alice.runsRay(0, submit+"unwanted -- python square.py")
	alice.AwaitStage("unwanted", rayv1.JobSuspended)
	alice.runsRay(0, "job stop unwanted")
	alice.awaitWorkload("Finished", "Failed")
	alice.runsKubectl("delete rayjob unwanted")

	t.Log("a job waits in the queue with no client, and runs once it is admitted")
	alice.runsRay(0, submit+"queued -- python square.py")
	alice.AwaitStage("queued", rayv1.JobSuspended)
	alice.giveQuotaBack()
	alice.runsRay(0, "job wait queued --timeout=4m")
	assert.Contains(t, alice.runsRay(0, "job logs queued"), "7 squared is 49")

	t.Log("a rerun queues anew, without what its admission had added")
	alice.takeAllQuota()
	alice.runsRay(0, "job rerun queued --name=again --no-wait")
	again := alice.AwaitStage("again", rayv1.JobSuspended)
	assert.Empty(t, again.Spec.RayClusterSpec.HeadGroupSpec.Template.Spec.NodeSelector)
	alice.giveQuotaBack()
	assert.Contains(t, alice.runsRay(0, "job logs -f again"), "7 squared is 49")
	alice.awaitNoRayPods()
}
