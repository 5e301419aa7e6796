//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestPythonAndTheConsoleUseAPool(t *testing.T) {
	alice := onboardTeam(t, teamWithToken)
	alice.runsPython("use_a_pool")

	tab := alice.browseOwnConsole("#/rayjobs/"+alice.Namespace+"/pooled", "--kubeconfig="+alice.kubeconfig)
	tab.Shows("warm: took a warm cluster", "dl")
	tab.Press("Pools", "nav")
	tab.Shows("1 of 1", "tbody")
	tab.Press("warm", "tbody")
	tab.Shows("Ready", ".branch")
	tab.WholeScreenshot("pool-filled")

	// The form makes a copy that has the stored code and the pool of the job from Python.
	tab.Open("#/rayjobs/" + alice.Namespace + "/pooled")
	tab.Press("Run again", "main")
	tab.Holds("#job-cluster", "pool/warm")
	tab.Fill("#job-name", "again")
	tab.Press("Submit", "dialog")
	tab.Shows("again", "h1")
	tab.Shows("Succeeded", ".title")
	tab.Shows("the answer is 49", "#log")
	tab.Shows("warm: took a warm cluster", "dl")
	tab.Lists(".error")
	tab.Screenshot("job-from-pool")

	var first, again rayv1.RayJob
	require.NoError(t, alice.Get("pooled", &first))
	require.NoError(t, alice.Get("again", &again))
	assert.NotEqual(t, first.Status.RayClusterName, again.Status.RayClusterName)
	alice.runsPython("remove_the_pool")
}
