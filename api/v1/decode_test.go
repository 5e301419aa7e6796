package v1

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDamagedItemSpoilsNoOtherAndIsNeverWrittenBack(t *testing.T) {
	var list RayClusterList
	require.NoError(t, json.Unmarshal([]byte(`{"items": [
		{"metadata": {"name": "bad"}, "spec": {"rayVersion": "2.54.0", "suspend": "yes"}, "status": {"state": "ready"}},
		{"metadata": {"name": "good"}, "spec": {"suspend": true}}]}`), &list))
	bad, good := list.Items[0], list.Items[1]
	assert.Contains(t, bad.DecodeError, "suspend")
	assert.Equal(t, "bad", bad.Name)
	assert.Equal(t, ClusterReady, bad.Status.State)
	assert.Zero(t, bad.Spec)
	assert.True(t, *good.Spec.Suspend)

	_, err := json.Marshal(&bad)
	require.ErrorContains(t, err, "not decoded whole")
	text, err := json.Marshal(&good)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"suspend":true`)
}

func TestQuantityThatWouldNeverParseIsADecodeError(t *testing.T) {
	decode := func(container string) string {
		var cluster RayCluster
		text := `{"spec": {"headGroupSpec": {"template": {"spec": {"containers": [` + container + `]}}}}}`
		require.NoError(t, json.Unmarshal([]byte(text), &cluster))
		return cluster.DecodeError
	}
	assert.Contains(t, decode(`{"resources": {"limits": {"cpu": "1e-999999999"}}}`), "containers[0].resources.limits.cpu")
	assert.Empty(t, decode(`{"resources": {"limits": {"memory": "1e9"}}, "env": [{"name": "COMMIT", "value": "1e234567"}]}`))
}
