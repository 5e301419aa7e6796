package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestServeIsToldThePortThatATemplateDeclares(t *testing.T) {
	declared := fixture.OnCluster(fixture.WorkerPort("serve", 9001))
	order := planOrders(snapshotOf(1, declared).with(madeFrom("old", declared), nil))["old"]
	assert.Contains(t, order.Config, `"http_options":{"port":9001}`)
	assert.Contains(t, order.Fallback, `"http_options":{"port":9001}`)
}

func TestMovingServesPortTakesANewCluster(t *testing.T) {
	moved := fixture.ServeOptions("http_options: {port: 9001}")
	status := planService(snapshotOf(2, moved).with(madeFrom("old"), nil), nil).status
	assert.Equal(t, "a change to the ports in spec.serveConfigV2", status.Upgrade.Cause)

	// With no upgrade to come, a head that is replaced must come back where the Services lead.
	never := fixture.Strategy(rayv1.ServiceUpgradeNone)
	order := planOrders(snapshotOf(2, never, moved).with(madeFrom("old", never), nil))["old"]
	assert.Contains(t, order.Config, `"http_options":{"port":8000}`)
}

func TestClusterWithoutARecordOfItsPortsIsLeftAsItIs(t *testing.T) {
	declared := fixture.OnCluster(fixture.WorkerPort("serve", 9001))
	old := madeFrom("old", declared)
	delete(old.Annotations, rayv1.AnnotationServePorts)

	s := snapshotOf(1, declared).with(old, nil)
	p := planService(s, nil)
	assert.Nil(t, p.status.Upgrade)
	assert.Empty(t, p.edits)
	assert.NotContains(t, planOrders(s)["old"].Config, "http_options")
}

func TestSecondClusterDoesNotAskForTheFirstHeadsName(t *testing.T) {
	named := fixture.OnCluster(func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.Template.Name = "head" })
	first := madeFrom("old", named)
	assert.Equal(t, "head", first.Spec.HeadGroupSpec.Template.Name)

	second := snapshotOf(2, named, fixture.Version("2")).with(first, nil).newCluster("next")
	assert.Empty(t, second.Spec.HeadGroupSpec.Template.Name)
}

func TestUpgradeThatHangsOnANodePortIsFreed(t *testing.T) {
	nodePort := fixture.OnCluster(fixture.DashboardNodePort(30265))
	old := madeFrom("old", nodePort)
	next := madeFrom("next", nodePort, fixture.Version("2"))
	delete(old.Annotations, rayv1.AnnotationStableAddress)
	delete(next.Annotations, rayv1.AnnotationStableAddress)

	edits := planService(snapshotOf(2, nodePort, fixture.Version("2")).with(old, next), nil).edits
	require.Len(t, edits, 1)
	assert.Equal(t, "next", edits[0].after.Name)
	assert.False(t, desired.HoldsFixedAddress(edits[0].after))
}

func TestJoiningAMeshTakesANewCluster(t *testing.T) {
	status := planService(snapshotOf(2, fixture.OnCluster(fixture.Mesh)).with(madeFrom("old"), nil), nil).status
	assert.Equal(t, "a change to spec.rayClusterConfig.serviceMesh", status.Upgrade.Cause)
}

func TestServeListensOnIPv6WhereKubernetesUsesIt(t *testing.T) {
	s := snapshotOf(1)
	s.build.Config.IPv6 = true
	assert.Contains(t, planOrders(s.with(madeFrom("old"), nil))["old"].Config, `"http_options":{"host":"::"}`)
	assert.NotContains(t, planOrders(snapshotOf(1).with(madeFrom("old"), nil))["old"].Config, "http_options")
}
