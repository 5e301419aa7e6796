package desired

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func clusterOfService(edits ...fixture.ServiceEdit) Builder {
	service := ServiceBuilder{Service: fixture.Service(edits...), Config: config.Default()}
	return Builder{Cluster: service.NewCluster("c"), Config: service.Config}
}

func TestFailoverGivesNewWorkersADrainAndOutdatesNone(t *testing.T) {
	before := workerPod(clusterOfService())
	after := workerPod(clusterOfService(fixture.Failover))
	assert.Nil(t, before.Spec.Containers[0].Lifecycle)
	assert.Equal(t, before.Annotations[rayv1.AnnotationSpecHash], after.Annotations[rayv1.AnnotationSpecHash])
	assert.EqualValues(t, 330, *after.Spec.TerminationGracePeriodSeconds)

	own := workerPod(clusterOfService(fixture.Failover, fixture.OnCluster(fixture.Drain(60))))
	assert.EqualValues(t, 90, *own.Spec.TerminationGracePeriodSeconds)
}

func TestServeDrainGetsItsScriptAndThenRunsTheUsersHook(t *testing.T) {
	ownHook := fixture.OnCluster(func(c *rayv1.RayCluster) {
		fixture.WorkerContainer(c).Lifecycle = &corev1.Lifecycle{
			PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"echo", "my $own hook"}}},
		}
	})
	hook := workerPod(clusterOfService(fixture.Failover, ownHook)).Spec.Containers[0].Lifecycle.PreStop.Exec.Command

	// This stand-in for Python prints the script's arguments.
	root := t.TempDir()
	writeProgram(t, root+"/python", "#!/bin/sh\nprintf '%s\\n%s' \"$3\" \"$4\"")
	command := exec.Command(hook[0], hook[1:]...)
	command.Env = []string{"PATH=" + root + ":/usr/bin:/bin"}
	out, err := command.CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "300\n"+withoutComments(disconnectSource)+"my $own hook\n", string(out))
}

func TestHeldHeadHasABudgetUntilItsClusterIsOrphaned(t *testing.T) {
	b := clusterOfService(fixture.Failover)
	head := rayspec.Head(&b.Cluster.Spec)
	assert.Nil(t, b.DisruptionBudget(head))

	b.Cluster.Annotations[rayv1.AnnotationHeadHeld] = "true"
	assert.EqualValues(t, 1, b.DisruptionBudget(head).Spec.MinAvailable.IntVal)
	assert.Nil(t, b.DisruptionBudget(rayspec.Workers(&b.Cluster.Spec)[0]))

	b.Cluster.OwnerReferences = nil
	assert.Nil(t, b.DisruptionBudget(head))
}
