//go:build e2e

package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const teamWithToken = "{limits: {requireToken: true}}"

// runsPython runs one step of local_code_use.py in a process of its own, on the project in the member's home.
func (m member) runsPython(step ...string) {
	m.T.Helper()
	arguments := append([]string{"-B", "-u", "local_code_use.py", m.home}, step...)
	command := exec.CommandContext(m.T.Context(), m.toolsetPython(), arguments...)
	command.Env = append(command.Environ(), "KUBECONFIG="+m.kubeconfig, "PYTHONPATH=../../clients/python/src")

	began := time.Now()
	out, err := command.CombinedOutput()
	assert.NoError(m.T, err, step)
	m.T.Logf("%s took %s:\n%s", strings.Join(step, " "), time.Since(began).Round(time.Second), out)
}

func TestPythonRunsLocalCodeAsJobs(t *testing.T) {
	alice := onboardTeam(t, teamWithToken)
	alice.runsPython("submit_and_exit")
	alice.runsPython("come_back")

	// The plugin reads what Python has made.
	assert.Contains(t, alice.runsRay(0, "job logs detached"), "the answer is 49")
	alice.runsPython("use_a_shared_cluster")
	alice.runsPython("stop_and_rerun")
	alice.runsPython("run_on_a_schedule")
}

func TestPythonServesLocalCode(t *testing.T) {
	alice := onboardTeam(t, teamWithToken)
	alice.runsPython("serve", "one")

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
	answers("one s3cr$t")
	load := alice.startLoad(url, newConnections)

	alice.runsPython("serve", "two")
	answers("two s3cr$t")

	// The plugin rolls back by the record that Python has written.
	alice.runsRay(0, "serve rollback s --timeout=3m")
	answers("one s3cr$t")
	alice.runsPython("serve_broken_code")
	alice.runsPython("roll_back")
	answers("one s3cr$t")
	assert.Empty(t, load.finish("new code, a broken version and two rollbacks", "one s3cr$t"))
}
