package integration

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/test/fake"
)

func TestAStoredJobNeedsNoClient(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	h := team.withOperator()
	alice := team.pluginOf("alice")
	victor := team.pluginOf("victor")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.py"), nil, 0o644))
	flags := ` --auth --worker-replicas=0 --runtime-env-json={"env_vars":{"KEY":"sesame"}} --working-dir=` + dir + " -- echo training"

	alice.run(0, "job submit --name=j --no-wait"+flags)
	jobs := &fake.Jobs{Session: "first", Duration: time.Hour}
	h.AwaitStage("j", rayv1.JobInitializing)
	h.startTokenHead(jobs)
	job := h.AwaitRayStatus("j", "RUNNING")
	assert.Contains(t, jobs.Received()[0], `"KEY":"sesame"`)
	assert.NotNil(t, jobs.Package(codestore.RefsIn(job.Spec.RuntimeEnvYAML)[0].Name))

	follows := team.background(victor, "job logs -f j")
	follows("You may not open a tunnel")
	assert.Contains(t, alice.run(0, "job stop j"), "rayjob/j stopped")
	follows("\ntraining\nrayjob/j stopped")
	victor.run(1, "job wait j")

	team.pluginOf("bob", "engineers").run(0, "job rerun j --name=again --no-wait")
	assert.Equal(t, "bob", owner.Of(h.AwaitStage("again", rayv1.JobInitializing)))

	const schedule = "job submit --name=n --schedule=@yearly --working-dir="
	assert.Contains(t, alice.run(0, schedule+dir+" -- true"), "raycronjob/n created")
	assert.Contains(t, alice.run(0, schedule+dir+" -- true"), "raycronjob/n unchanged")
	assert.Contains(t, team.pluginOf("bob", "engineers").run(0, schedule+t.TempDir()+" -- true"), "raycronjob/n updated")
}
