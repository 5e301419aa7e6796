package children

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestMeshHasBothHeadlessServicesOnce(t *testing.T) {
	want := []string{"Service/c-head-svc", "Service/c-head-dns", "Service/c-headless"}
	assert.ElementsMatch(t, want, listed(newCluster(edits{fixture.Mesh})))
	byName := edits{fixture.Mesh, fixture.DashboardNodePort(0), fixture.PodFQDN(rayv1.PodFQDNRegister)}
	assert.ElementsMatch(t, want, listed(newCluster(byName)))
}
