//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// longLog comes after outputScript, whose lines are then no longer among the 500 that the operator saves.
const longLog = `
for number in range(2000):
    print("step", number)
`

func TestATeamUserGetsADeletedJobsFilesFromTheHistory(t *testing.T) {
	withHistory(t)
	alice := onboardTeam(t, "{}")
	victor := alice.signIn("victor")
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "train.py"), []byte(outputScript+longLog), 0o644))

	alice.runsRay(0, "job submit --working-dir=. --output=out --ttl-seconds-after-finished=0 --name=train --no-wait "+
		smallSecureCluster+" -- python train.py 3000000")
	alice.AwaitEnd("train")
	alice.AwaitClusters()
	job := alice.AwaitJob("train", func(status *rayv1.RayJobStatus) bool { return status.Output != nil })

	log := victor.runsRay(0, "job logs train")
	assert.Contains(t, log, "From the history")
	assert.Equal(t, 2000, strings.Count(log, "\nstep "))
	assert.NotContains(t, log, "may lack its end")
	assert.Equal(t, 2000, strings.Count(victor.runsRay(0, "job logs -f train"), "\nstep "))
	alice.runsRay(0, "delete --yes job/train")

	assert.Contains(t, alice.runsRay(0, "job output train recorded"), "From the history")
	alice.hasFilesOf(log, "recorded")
	assert.Contains(t, victor.runsRay(1, "job output train viewed"), "you may not get secrets")

	victor.runsRay(0, "log job/train --out-dir=logs")
	driver, err := os.ReadFile(filepath.Join(alice.home, "logs/driver.log"))
	require.NoError(t, err)
	assert.Contains(t, log, string(driver))
	raylets, _ := filepath.Glob(filepath.Join(alice.home, "logs/*/raylet.out"))
	assert.Len(t, raylets, 2)

	source := "job/train:" + job.Status.Output.Directory
	alice.runsRay(0, "cp "+source+" copied")
	alice.runsRay(0, "cp --worker=default-group "+source+"/from-task copied/")
	alice.hasFilesOf(log, "copied")
	alice.runsRay(0, "cp job/train:/tmp/ray/session_latest/logs/gcs_server.out .")
	assert.FileExists(t, filepath.Join(alice.home, "gcs_server.out"))

	assert.Contains(t, victor.runsRay(0, "history --outcome=succeeded --since=1h"), alice.name)
	told := victor.runsRay(0, "history train")
	assert.Contains(t, told, "rayjob/train: Succeeded")
	assert.NotContains(t, told, "Pods that died")
	assert.NotContains(t, told, "What the record lacks")

	alice.run("", "env", "KUBECONFIG="+alice.kubeconfig, "PYTHONPATH=../../clients/python/src",
		alice.toolsetPython(), "-B", "history_client_use.py", filepath.Join(alice.home, "python"), victor.kubeconfig)
	alice.hasFilesOf(log, "python")
}
