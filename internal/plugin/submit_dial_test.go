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

	s := &submission{app: &app{flags: flags, client: kubernetes(t, fixture.Cluster(withOwnToken), tokenSecret("mine"))}}
	s.address = "http://127.0.0.1:1" // dial sends nothing to an address
	s.job = &rayv1.RayJob{}
	s.job.Namespace = "ns"
	s.job.Status.RayClusterName = "c"

	require.NoError(t, s.dial(t.Context()))
	assert.Equal(t, "sesame", s.session.Token)
}
