package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestSessionSaysWhatAClientNeeds(t *testing.T) {
	hint := func(edits ...fixture.Edit) string { return authHint("c", &fixture.Cluster(edits...).Spec) }
	ownImage := func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Image = "mine" }
	newest := fixture.Ray("2.61.0")

	assert.Empty(t, hint())
	assert.Regexp(t, "^The cluster has no token.*RAY_AUTH_MODE=disabled$", hint(newest))
	assert.Regexp(t, "^Unless you gave.*RAY_AUTH_MODE=disabled$", hint(newest, ownImage))
	assert.Contains(t, hint(newest, fixture.Token), "RAY_AUTH_MODE=token")
}
