package children

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestMeshHasBothHeadlessServicesOnce(t *testing.T) {
	want := []string{"Service/c-head-svc", "Service/c-head-dns", "Service/c-headless"}
	assert.ElementsMatch(t, want, listed(newCluster(edits{fixture.Mesh})))
	byName := edits{fixture.Mesh, fixture.DashboardNodePort(0), fixture.PodFQDN(rayv1.PodFQDNRegister)}
	assert.ElementsMatch(t, want, listed(newCluster(byName)))
}

func TestSliceOfTPUsGetsTheServiceThatGKEExpects(t *testing.T) {
	tpus := func(c *rayv1.RayCluster) {
		fixture.WorkerContainer(c).Resources.Limits["google.com/tpu"] = resource.MustParse("4")
	}
	fits := strings.Repeat("a", 41)
	assert.Len(t, listed(newCluster(edits{fixture.Named(fits), fixture.Hosts(2), tpus})), 2)

	long := edits{fixture.Named("long" + fits), fixture.Hosts(2)}
	shortened := "Service/" + fits + "-headless"
	assert.NotContains(t, listed(newCluster(long)), shortened)
	assert.Contains(t, listed(newCluster(append(long, tpus))), shortened)
}
