//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/usage"
	"github.com/heliostat/heliostat/test/fixture"
)

// claimsHalfACPU keeps an actor until the file /tmp/end-j exists.
const claimsHalfACPU = `python -c "
import os, time, ray
@ray.remote(num_cpus=0.5)
class Claim: pass
claim = Claim.remote()
while not os.path.exists('/tmp/end-j'): time.sleep(0.5)
"`

type topRow struct {
	usage.Holder
	Held        usage.Amounts
	Used        *usage.Amounts
	State       string
	IdleSeconds *int64
	Problem     string
}

// awaitTop waits until the only row of `kubectl ray top` has a state and a use of CPUs.
func (u user) awaitTop(state string, cpus float64) topRow {
	u.T.Helper()
	var report struct{ Items []topRow }
	u.Eventually(func(t *assert.CollectT) {
		report.Items = nil
		out, err := u.command("top", "--timeout=30s", "-o", "json").Output()
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(out, &report))
		require.Len(t, report.Items, 1)
		row := report.Items[0]
		require.NotNil(t, row.Used, row.Problem)
		assert.Equal(t, cpus, row.Used.CPU)
		assert.Equal(t, state, row.State, row.Problem)
	})
	return report.Items[0]
}

func TestUsage(t *testing.T) {
	for name, edits := range map[string][]fixture.Edit{
		"no autoscaler":                  nil,
		"autoscaler v2, TLS and a token": {fixture.Autoscaler(rayv1.AutoscalerV2), fixture.TLS, fixture.Token},
	} {
		t.Run(name, func(t *testing.T) { checkUsage(t, edits) })
	}
}

func checkUsage(t *testing.T, edits []fixture.Edit) {
	u := user{lab: newLab(t, restrictedNamespace), home: t.TempDir()}
	edits = append(edits, restricted, fixture.Replicas(0), fixture.HeadFlag("num-cpus", "1"))
	job := fixture.Job(rayv1.HTTPMode, claimsHalfACPU, edits...)
	job.Annotations = map[string]string{rayv1.AnnotationOwner: "ann"}
	u.Create(job)
	u.AwaitRayStatus("j", "RUNNING")
	pod := u.Pods(head)[0]
	held := usage.Round(usage.Held(&pod))
	require.Positive(t, held.CPU)

	t.Log("top sets the actor's claim beside the head's requests")
	row := u.awaitTop("Busy", 0.5)
	assert.Equal(t, usage.Holder{Namespace: u.Namespace, Kind: rayv1.KindRayJob, Name: "j", Owner: "ann"}, row.Holder)
	assert.Equal(t, held, row.Held)
	assert.Contains(t, u.ray(0, "top", "--owner=ann"), "rayjob/j")

	t.Log("Prometheus has the same")
	u.startPrometheus()
	u.Eventually(func(t *assert.CollectT) {
		query := fmt.Sprintf(`heliostat_held_cpus{namespace=%q, kind="RayJob", name="j"} == %v`, u.Namespace, held.CPU)
		assert.Contains(t, labelValues(t, query, "owner"), "ann")
	})

	t.Log("the finished job has its resource-seconds, and its kept cluster is idle")
	u.inHead("touch /tmp/end-j")
	status := u.requireEnd("j", succeeded).Status
	seconds := status.EndTime.Sub(pod.Status.StartTime.Time).Seconds()
	require.NotNil(t, status.ResourceSeconds)
	assert.InDelta(t, seconds, status.ResourceSeconds.CPU/held.CPU, 5)
	assert.InDelta(t, seconds, status.ResourceSeconds.MemoryGiB/held.MemoryGiB, 5)
	assert.NotNil(t, u.awaitTop("Idle", 0).IdleSeconds)
}
