//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// servedProject answers with a word from another of its files, a secret variable and its node's type.
// A replica takes the whole of a node's CPU.
const servedProject = `import os, socket
from ray import serve
from shop import words

@serve.deployment(ray_actor_options={"num_cpus": 1})
class Greeter:
    def __init__(self, mark):
        self.word = words.load() + mark

    def __call__(self):
        node = "head" if "-head" in socket.gethostname() else "worker"
        return f"{self.word} {os.environ['GUEST']} {node}"

def build(args):
    return Greeter.bind(args["mark"])
`

func TestTeamUserServesLocalCode(t *testing.T) {
	alice := onboardTeam(t, "{limits: {requireToken: true}}")
	write := func(name, text string) {
		path := filepath.Join(alice.home, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	timed := func(exitCode int, line string) string {
		began := time.Now()
		out := alice.runsRay(exitCode, line+" --timeout=3m")
		t.Logf("that took %s", time.Since(began).Round(time.Second))
		return out
	}
	write("main.py", servedProject)
	write(".env", "GUEST=ann\n")
	const deploy = "serve deploy s main:build"

	write("shop/words.py", "def load(): return 'one'\n")
	out := timed(0, deploy+" mark=! --env-file=.env --no-cpu-limits --head-cpu=1 --worker-cpu=1 --worker-replicas=0")
	assert.Contains(t, out, "http://s-serve-svc."+alice.Namespace+".svc:8000/")
	assert.Contains(t, timed(0, deploy+" --env-file=.env"), "rayservice/s unchanged")
	assert.NotContains(t, alice.runsKubectl("get rayservices,rayclusters -o yaml"), "GUEST")

	// This one has no replica for longer than a pin lasts, and then needs its code on a new node.
	const sleeper = "serve deploy sleeper main:build --working-dir=sleeper"
	write("sleeper/main.py", servedProject)
	write("sleeper/shop/words.py", "def load(): return 'awake'\n")
	timed(0, sleeper+" mark=! --env=GUEST=bob --env=RAY_RUNTIME_ENV_TEMPORARY_REFERENCE_EXPIRATION_S=135 "+
		"--replicas=Greeter=0-1 --no-cpu-limits --head-cpu=1 --head-ray-start-params=num-cpus=0 --worker-cpu=1 --worker-replicas=0")
	firstPinEnds := time.Now().Add(135 * time.Second)

	url := alice.serveURL()
	answers := func(want string) {
		t.Helper()
		client := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
		alice.Eventually(func(t *assert.CollectT) {
			answer, err := post(client, url)
			assert.NoError(t, err)
			assert.Equal(t, want, answer)
		})
	}
	fresh := alice.startLoad(url, newConnections)
	kept := alice.startLoad(url, keptConnections)

	write("shop/words.py", "def load(): return 'two'\n")
	timed(0, deploy)
	answers("two! ann head")

	write("shop/words.py", "import nowhere\n")
	out = timed(1, deploy)
	assert.Contains(t, out, "ModuleNotFoundError: No module named 'nowhere'")
	assert.Contains(t, out, "The earlier version is still serving")

	write("shop/words.py", "def load(): raise ValueError('no model')\n")
	out = timed(1, deploy)
	assert.Contains(t, out, "ValueError: no model")
	assert.Contains(t, out, "The earlier version is still serving")

	timed(0, "serve rollback s")
	assert.Empty(t, fresh.finish("new code, two broken versions and a rollback", "two! ann head"))
	assert.Empty(t, kept.finish("the same, keep-alive", "two! ann head"))

	active := alice.AwaitServing()
	lost := alice.Pods(head)[0]
	began := time.Now()
	alice.must("", "delete", "pod", lost.Name, "--grace-period=1")
	answers("two! ann head")
	t.Logf("it served again %s after its head was deleted", time.Since(began).Round(time.Second))

	write("shop/words.py", "def load(): return 'two'\n")
	timed(0, deploy+" --worker-replicas=1 --replicas=Greeter=2")
	answers("two! ann worker")

	write("shop/words.py", "def load(): return 'three'\n")
	timed(0, deploy+" --rollout=in-place")
	answers("three! ann worker")
	timed(0, "serve rollback s")
	answers("two! ann worker")
	assert.Equal(t, active, alice.AwaitServing())

	time.Sleep(time.Until(firstPinEnds))
	timed(0, sleeper+" --worker-replicas=1")
	url = "http://" + alice.runsKubectl("get service sleeper-serve-svc -o jsonpath={.spec.clusterIP}") + ":8000/"
	answers("awake! bob worker")
}
