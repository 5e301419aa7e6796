package apiserver

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/teamdefaults"
)

func TestAJobWithoutDefaultsHasAClusterThatGoesWithIt(t *testing.T) {
	none := &teamdefaults.Defaults{}
	job, used, err := startingForm(none).job(none)

	require.NoError(t, err)
	assert.Empty(t, used)
	assert.True(t, job.Spec.ShutdownAfterJobFinishes)
	assert.Equal(t, "2.54.0", job.Spec.RayClusterSpec.RayVersion)
}

func TestWhatTheUserTypedWinsOverTheDefaults(t *testing.T) {
	team := &teamdefaults.Defaults{Image: "ml/ray:7", RayVersion: "2.54.0", Worker: teamdefaults.Size{GPU: "1"}}
	form := startingForm(team)
	form.Image = "rayproject/ray:2.53.0"
	form.Worker.GPU = "0"

	job, _, err := form.job(team)

	require.NoError(t, err)
	worker := job.Spec.RayClusterSpec.WorkerGroupSpecs[0].Template.Spec.Containers[0]
	assert.Equal(t, form.Image, worker.Image)
	assert.Equal(t, "2.53.0", job.Spec.RayClusterSpec.RayVersion)
	assert.NotContains(t, worker.Resources.Limits, corev1.ResourceName("nvidia.com/gpu"))
}

func TestABadAmountInTheFormIsNamed(t *testing.T) {
	none := &teamdefaults.Defaults{}
	for _, amount := range []teamdefaults.Amount{"", "4 GB", "4GB", "-1", "1e-999999999"} {
		form := startingForm(none)
		form.Worker.Memory = amount
		_, _, err := form.job(none)
		assert.EqualError(t, err, "worker.memory is not a valid quantity: write it as in 4Gi", amount)
	}
}
