//go:build e2e

package e2e

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestLastSnapshotOfALockedDownCluster(t *testing.T) {
	recorder := withHistory(t)
	l := newLab(t, nil)
	l.startAddon("netpol")
	l.CreateCluster(headRunsNoTasks, fixture.TLS, fixture.Token, fixture.DenyAll)

	l.printsOnWorker("last words before the suspension")
	t.Log("the suspension waited", l.timeUntilPodsGo(func() { l.Edit(fixture.Suspend(true)) }))
	assert.Contains(t, l.recordedWorkerLogs(), "last words before the suspension")
	l.AwaitCondition(rayv1.ConditionSuspended, "True")

	l.Edit(fixture.Suspend(false))
	l.printsOnWorker("last words before the deletion")
	t.Log("the deletion waited", l.timeUntilPodsGo(func() { l.Delete(l.Cluster()) }))
	assert.Contains(t, l.recordedWorkerLogs(), "last words before the deletion")
	assert.NotContains(t, l.must("", "events"), reasons.LastSnapshotMissed)

	recorder.scaleRecorder(0)
	l.CreateCluster(fixture.Named("unheard"), headRunsNoTasks, fixture.Replicas(0))
	l.AwaitPods(head, 1)
	waited := l.timeUntilPodsGo(func() { l.Delete(l.Cluster()) })
	t.Log("without a recorder, the deletion waited", waited)
	assert.InDelta(t, lastsnapshot.Patience.Seconds(), waited.Seconds(), 5)
	l.AwaitEvent(reasons.LastSnapshotMissed)
	recorder.scaleRecorder(1)
}

func (l lab) printsOnWorker(words string) {
	l.AwaitReady()
	l.python(`result(ray.get(ray.remote(lambda: print("` + words + `", flush=True)).remote(), timeout=200))`)
}

func (l lab) timeUntilPodsGo(end func()) time.Duration {
	began := time.Now()
	end()
	l.AwaitPods(all, 0)
	return time.Since(began).Round(100 * time.Millisecond)
}

// recordedWorkerLogs joins the logs of Ray's worker processes, over all the attempts of the driver's cluster.
func (l lab) recordedWorkerLogs() string {
	ctx := l.T.Context()
	connection, err := config.GetConfigWithContext("lab")
	require.NoError(l.T, err)
	records, err := historyclient.New(connection)
	require.NoError(l.T, err)
	runs, err := records.List(ctx, l.Namespace, history.Query{Name: l.Name})
	require.NoError(l.T, err)
	require.Len(l.T, runs.Items, 1)
	run := runs.Items[0]

	var logs strings.Builder
	for attempt := 1; attempt <= run.AttemptCount; attempt++ {
		files, err := historyclient.Items[history.File](ctx, records, run.Key, attempt, history.Files, historyclient.Page{})
		require.NoError(l.T, err)
		for _, file := range files.Items {
			if file.Role != history.WorkerLog {
				continue
			}
			text, err := records.Open(ctx, run.Key, attempt, file, historyclient.Part{})
			require.NoError(l.T, err)
			_, err = io.Copy(&logs, text)
			require.NoError(l.T, err)
			require.NoError(l.T, text.Close())
		}
	}
	return logs.String()
}
