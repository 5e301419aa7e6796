//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const projectFile = `
no-cpu-limits: true
head-cpu: 1
worker-cpu: 1
head-memory: 2Gi
worker-memory: 2Gi
head-ray-start-params: {num-cpus: 0}
env: {PLAIN: "$HOME ${HOME} $(HOME) $$ ${NONE}"}
env-file: .env
secret: [db, ONE_KEY=db/PASSWORD]
volume: ["secret:db:/keys", "configmap:settings:/settings"]
job:
  working-dir: .
  timeout: 2m
  active-deadline-seconds: 180
  ttl-seconds-after-finished: 0
`

// environmentScript prints no value, since the job's log is saved. It checks the driver, and a task on the worker.
const environmentScript = `
import os, ray

def check(where):
    found = {name: os.environ.get(name) for name in ["PLAIN", "FILED", "MINE", "PASSWORD", "ONE_KEY"]}
    found["secret file"] = open("/keys/PASSWORD").read()
    found["config file"] = open("/settings/mode").read()
    found["uploaded"] = sorted(os.listdir("."))
    word = "ses" + "ame"
    wanted = {
        "PLAIN": "$HOME ${HOME} $(HOME) $$ ${NONE}",
        "FILED": word + '$HOME ${NONE}\n"two"',
        "MINE": word + "$PATH",
        "PASSWORD": word + "-db",
        "ONE_KEY": word + "-db",
        "secret file": word + "-db",
        "config file": "fast",
        "uploaded": ["check.py"],
    }
    wrong = {name: found[name] for name in wanted if found[name] != wanted[name]}
    return f"{where}: {wrong or 'all is there'}"

ray.init()
print(check("driver"))
print(ray.get(ray.remote(check).remote("task")))
`

func TestAJobFromAProjectFileSeesItsEnvironment(t *testing.T) {
	alice := onboardTeam(t, "{}")
	alice.must("", "create", "secret", "generic", "db", "--from-literal=PASSWORD=sesame-db")
	alice.must("", "create", "configmap", "settings", "--from-literal=mode=fast")
	t.Setenv("MINE", "sesame$PATH")
	for name, text := range map[string]string{
		"heliostat.yaml": projectFile,
		".env":           "FILED='sesame$HOME ${NONE}\n\"two\"'\n",
		"check.py":       environmentScript,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(alice.home, name), []byte(text), 0o600))
	}

	var shown strings.Builder
	submit := func(flags string) {
		out := alice.runsRay(0, "job submit --env MINE "+flags+" -- python check.py")
		assert.Contains(t, out, "Using heliostat.yaml", flags)
		assert.Contains(t, out, "Not uploading .env", flags)
		assert.Contains(t, out, "driver: all is there", flags)
		assert.Contains(t, out, "task: all is there", flags)
		shown.WriteString(out)
	}
	submit("")

	// The group that is added later is the only one with a worker, so the task shows what it took from the head.
	shown.WriteString(alice.runsRay(0, "create cluster c --worker-replicas=0 --env=FILED=old"))
	shown.WriteString(alice.runsRay(0, "create workergroup more -c c --no-cpu-limits --worker-cpu=1 --worker-memory=2Gi"))
	submit("-c c")
	submit("-c c --entrypoint-memory=1") // this flag sends the job by the tunnel

	for _, pod := range alice.Pods(worker) {
		assert.Equal(t, "$HOME ${HOME} $(HOME) $$ ${NONE}\n", alice.runsKubectl("exec "+pod.Name+" -c ray-worker -- printenv PLAIN"))
	}
	assert.Contains(t, alice.runsRay(1, "job submit -c c --volume=data:/data -- true"), "do not all have --volume data:/data")
	assert.Contains(t, alice.runsRay(1, "job submit --secret=A=db/absent -- true"), "the Secret db has no key absent")

	shown.WriteString(alice.runsKubectl("get rayclusters,rayjobs,pods,configmaps,events -o yaml"))
	assert.NotContains(t, shown.String(), "sesame")
}
