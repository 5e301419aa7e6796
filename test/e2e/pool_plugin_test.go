//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const wordScript = `
import os, pathlib, ray

word = ray.get(ray.remote(lambda: os.environ["WORD"]).remote())
print("the task says", word.upper())
pathlib.Path(os.environ["HELIOSTAT_OUTPUT_DIR"], "word").write_text(word)
`

func TestATeamsUserRunsLocalCodeOnAPool(t *testing.T) {
	alice := onboardTeam(t, "{}")
	t.Setenv("WORD", "sesame")
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "main.py"), []byte(wordScript), 0o600))
	const submit = "job submit --pool small --working-dir . --env WORD --output out --timeout 2m --active-deadline-seconds 240 "
	assert.Contains(t, alice.runsRay(1, submit+"-- true"), "there is no pool small")

	alice.runsRay(0, "create pool small --max-clusters 1 --auth --no-cpu-limits --head-cpu 1 --head-memory 2Gi --worker-replicas 0 --wait")
	assert.Regexp(t, `small +\S+ +1 +1 +0 +0 +1 +0 +Filled .*`+alice.name, alice.runsRay(0, "get pools"))
	assert.Regexp(t, `rayclusterpool/small +`+alice.name+` +1 +0/`, alice.runsRay(0, "top --timeout 30s"))
	assert.Contains(t, alice.runsRay(0, "doctor pool/small"), "Filled, 1 ready")

	out := alice.runsRay(0, submit+"--name first --ttl-seconds-after-finished 600 -- python main.py")
	assert.Contains(t, out, "Took the ready cluster small-")
	assert.Contains(t, out, "the task says SESAME")
	assert.FileExists(t, filepath.Join(alice.home, "out", "word"))
	held := alice.runsRay(0, "top --timeout 30s")
	assert.Regexp(t, `rayjob/first +`+alice.name+` +1 `, held)
	assert.NotContains(t, held, "rayclusterpool/")

	// The first job keeps the only cluster that the pool may have.
	alice.runsRay(0, "job rerun first --name second --no-wait")
	assert.Contains(t, alice.runsRay(124, "job wait second --timeout 3s"), "is at its maximum of 1 cluster")
	assert.Contains(t, alice.runsRay(1, "doctor job/second"), "Finished jobs that keep their clusters: first.")

	alice.runsRay(0, "delete --yes job/first")
	assert.Contains(t, alice.runsRay(0, "job logs -f second"), "the task says SESAME")
	alice.runsRay(0, "delete --yes pool/small job/second")
}
