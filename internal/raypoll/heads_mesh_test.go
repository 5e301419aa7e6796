package raypoll

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestHeadInAMeshIsCalledOnlyByItsOwnServicesName(t *testing.T) {
	cluster, head := clusterWithHead()
	fixture.Mesh(cluster)
	own := desired.Builder{Cluster: cluster, Config: config.Default()}.MeshHeadService()
	foreign := own.DeepCopy()
	foreign.OwnerReferences = nil

	for _, heads := range []Heads{headsAmong(), headsAmong(foreign)} {
		_, err := heads.Dashboard(t.Context(), cluster, head)
		require.ErrorContains(t, err, "does not own a Service c-head-dns")
	}
	found, err := headsAmong(own).Dashboard(t.Context(), cluster, head)
	require.NoError(t, err)
	assert.Equal(t, "http://c-head-dns.ns.svc.cluster.local:8265", found.URL)
}
