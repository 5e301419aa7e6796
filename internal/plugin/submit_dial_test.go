package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestAJobFindsItsClusterInItsOwnNamespace(t *testing.T) {
	flags := genericclioptions.NewConfigFlags(true)
	flags.Namespace = new("of-the-context")

	a := &app{flags: flags, client: kubernetes(t, fixture.Cluster(withOwnToken), tokenSecret("mine"))}
	link := &dashboardLink{app: a, address: "http://127.0.0.1:1"} // dial sends nothing to an address
	job := &rayv1.RayJob{}
	job.Namespace = "ns"
	job.Status.RayClusterName = "c"

	require.NoError(t, link.dial(t.Context(), clusterKeyOf(job)))
	assert.Equal(t, "sesame", link.session.Token)
}
