package apiserver

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
	"github.com/heliostat/heliostat/test/fixture"
)

func pooledJob() *rayv1.RayJob { return fixture.PooledJob(rayv1.HTTPMode, "true") }

func TestAPooledJobGetsOnlyTheTeamsDeadline(t *testing.T) {
	team := &teamdefaults.Defaults{Image: "ml/ray:7", Queue: "ml", ActiveDeadlineSeconds: 60, TTLSecondsAfterFinished: new(int32(600))}

	job, err := jobFromBody(nil, nil, []byte(`{"name": "j", "entrypoint": "true", "pool": "p", "image": ""}`), team)

	require.NoError(t, err)
	want := pooledJob().Spec
	want.ActiveDeadlineSeconds = new(int32(60))
	assert.Equal(t, want, job.Spec)
	assert.Empty(t, job.Labels)
}

func TestABadChoiceOfPoolIsNamed(t *testing.T) {
	for fields, want := range map[string]string{
		`"pool": "p", "cluster": "c"`: "pool cannot go with cluster",
		`"pool": "My pool"`:           "pool is not a pool's name",
	} {
		_, err := jobFromBody(nil, nil, []byte(`{"name": "j", "entrypoint": "true", `+fields+"}"), &teamdefaults.Defaults{})
		assert.ErrorContains(t, err, want)
	}
}

func TestACopyKeepsItsPoolUnlessTheFormMovesIt(t *testing.T) {
	for fields, want := range map[string]map[string]string{
		`"name": "again"`:     {rayv1.LabelPool: "p"},
		`"pool": "large"`:     {rayv1.LabelPool: "large"},
		`"cluster": "shared"`: {rayv1.LabelCluster: "shared"},
		`"pool": ""`:          nil,
	} {
		job, err := copyWith(pooledJob(), fields)

		require.NoError(t, err, fields)
		assert.Equal(t, want, job.Spec.ClusterSelector, fields)
		assert.Equal(t, want == nil, job.Spec.RayClusterSpec != nil, fields)
	}
}

func TestACopyThatMovesToAPoolLeavesItsClusterAndItsQueue(t *testing.T) {
	old := fixture.Job(rayv1.HTTPMode, "true")
	old.Labels = map[string]string{rayspec.KueueQueueLabel: "ml", "team": "ml"}
	old.Spec.BackoffLimit = new(int32(2))

	job, err := copyWith(old, `"pool": "p"`)

	require.NoError(t, err)
	want := pooledJob().Spec
	want.BackoffLimit = old.Spec.BackoffLimit
	assert.Equal(t, want, job.Spec)
	assert.Equal(t, map[string]string{"team": "ml"}, job.Labels)
}
