package raycluster

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
)

func TestAbsentKindIsListedAgainOnlyAfterAnEvent(t *testing.T) {
	const services = 0
	var absent absentKinds
	listings := 0
	list := func(found int, meanwhile func()) {
		require.NoError(t, absent.list(services, func() (int, error) {
			listings++
			meanwhile()
			return found, nil
		}))
	}
	nothing := func() {}
	event := func() { absent.heardOf(&corev1.Service{}) }

	list(0, nothing)
	absent.heardOf(&corev1.Secret{})
	list(0, nothing)
	assert.Equal(t, 1, listings)

	event()
	list(0, event)
	list(1, nothing)
	list(1, nothing)
	assert.Equal(t, 4, listings)

	require.Error(t, absent.list(services, func() (int, error) { return 0, errors.New("failed") }))
	list(0, nothing)
	assert.Equal(t, 5, listings)
}

func TestClusterIsValidatedAgainOnlyAfterAChangeThatCanMatter(t *testing.T) {
	var last lastFindings
	cluster := &rayv1.RayCluster{}
	faults := last.of(cluster, config.Default()).Faults
	require.NotEmpty(t, faults)
	validatesAfter := func(edit func()) bool {
		edit()
		before := faults
		faults = last.of(cluster, config.Default()).Faults
		return &before[0] != &faults[0]
	}

	assert.False(t, validatesAfter(func() { cluster.ResourceVersion = "2" }))
	assert.False(t, validatesAfter(func() { cluster.Status.ReadyWorkerReplicas = 1 }))
	assert.True(t, validatesAfter(func() { cluster.Generation++ }))
	assert.True(t, validatesAfter(func() { cluster.Labels = map[string]string{"a": "b"} }))
	assert.True(t, validatesAfter(func() { cluster.Annotations = map[string]string{"a": "b"} }))
	assert.True(t, validatesAfter(func() { cluster.Status.State = rayv1.ClusterReady }))
	assert.True(t, validatesAfter(func() { cluster.DecodeError = "damaged" }))
}
