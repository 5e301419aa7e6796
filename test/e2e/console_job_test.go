//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestConsoleRunsAFailedJobAgainUntilItsClusterIsSuspended(t *testing.T) {
	u := user{newLab(t, nil), t.TempDir()}
	u.CreateCluster(fixture.Replicas(0))
	u.AwaitReady()
	u.Create(&rayv1.RayJob{ObjectMeta: u.Meta("train"), Spec: rayv1.RayJobSpec{
		SubmissionMode:  rayv1.HTTPMode,
		ClusterSelector: map[string]string{rayv1.LabelCluster: "c"},
		RuntimeEnvYAML:  "env_vars: {REGION: north}",
		Entrypoint:      "python -c '\nimport os\nprint(os.environ[\"REGOIN\"])\n'",
	}})

	tab := u.browseOwnConsole("#/rayjobs/" + u.Namespace + "/train")
	tab.Shows("KeyError: 'REGOIN'", ".finding")
	tab.Shows("saved when the job ended", "main")
	tab.Screenshot("job-failed")

	tab.Press("Run again", "main")
	tab.Holds("#job-cluster", "c")
	tab.Fill("#job-name", "again")
	tab.Fill("#job-entrypoint", "echo in the $REGION; sleep 600")
	tab.Press("Submit", "dialog")
	tab.Shows("in the north", "#log")

	u.Edit(fixture.Suspend(true))
	tab.Shows("ClusterSuspended", ".finding")

	// Whether the operator has saved a part of the log depends on when it last looked.
	result := &corev1.ConfigMap{}
	u.Eventually(func(t *assert.CollectT) { assert.NoError(t, u.Get("again-result", result)) })
	if strings.Contains(result.Data[desired.ResultLogKey], desired.ResultLogCutShort) {
		tab.Shows(desired.ResultLogCutShort, "#log")
		u.Delete(result)
	}
	tab.Shows("The cluster c is suspended", ".note")
	tab.Lists(".error")
	tab.Screenshot("job-suspended-cluster")
}
