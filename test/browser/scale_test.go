//go:build browser

package browser

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// The fields of the first group of an autoscaled cluster.
const (
	leastField = "dialog label:nth-of-type(1) input"
	mostField  = "dialog label:nth-of-type(2) input"
)

func withGPUGroup(cluster *rayv1.RayCluster) {
	cluster.Spec.WorkerGroupSpecs = append(cluster.Spec.WorkerGroupSpecs, fixture.Group("gpu", 1))
}

func (c *console) openScale(edits ...fixture.Edit) *Tab {
	c.put(fixture.Cluster(edits...))
	tab := c.open(c.page("rayclusters", "c"))
	tab.Press("Scale", "main")
	return tab
}

func (c *console) replicas() map[string]int32 {
	replicas := map[string]int32{}
	for _, group := range c.Cluster().Spec.WorkerGroupSpecs {
		replicas[group.GroupName] = *group.Replicas
	}
	return replicas
}

// confirm presses the button that acts, and waits for the dialog to close.
func (tab *Tab) confirm(verb string) {
	tab.t.Helper()
	tab.Press(verb, "dialog")
	tab.Lists("dialog")
}

func TestScaleLeavesOtherPeoplesChangesAlone(t *testing.T) {
	c := newConsole(t)
	tab := c.openScale(withGPUGroup)
	tab.Fill("dialog input", "3")
	tab.Screenshot("scale-groups")

	c.Edit(func(cluster *rayv1.RayCluster) { cluster.Spec.WorkerGroupSpecs[1].Replicas = new(int32(5)) })
	tab.confirm("Scale")
	assert.Equal(t, map[string]int32{"small": 3, "gpu": 5}, c.replicas())
}

func TestScaleFindsAGroupThatHasMoved(t *testing.T) {
	c := newConsole(t)
	tab := c.openScale(withGPUGroup)
	tab.Fill("dialog input", "3")

	c.Edit(func(cluster *rayv1.RayCluster) {
		groups := cluster.Spec.WorkerGroupSpecs
		groups[0], groups[1] = groups[1], groups[0]
	})
	tab.confirm("Scale")
	assert.Equal(t, map[string]int32{"small": 3, "gpu": 1}, c.replicas())

	tab.Reload()
	tab.Press("Scale", "main")
	tab.Fill("dialog input", "2")
	c.Edit(func(cluster *rayv1.RayCluster) { cluster.Spec.WorkerGroupSpecs = cluster.Spec.WorkerGroupSpecs[1:] })
	tab.Press("Scale", "dialog")
	tab.Shows("The group gpu has been removed", "dialog .error")
}

func TestScaleAsksBeforeItReplacesAChangeOfTheSameNumber(t *testing.T) {
	c := newConsole(t)
	tab := c.openScale()
	tab.Fill("dialog input", "3")

	c.Edit(fixture.Replicas(7))
	tab.Press("Scale", "dialog")
	tab.Shows("small: Replicas has meanwhile gone from 1 to 7", "dialog .error")
	tab.Lists("dialog :focus", "Scale")
	tab.Screenshot("scale-conflict")
	assert.Equal(t, map[string]int32{"small": 7}, c.replicas())

	tab.confirm("Scale")
	assert.Equal(t, map[string]int32{"small": 3}, c.replicas())
}

func TestScaleRefusesAMinimumAboveTheMaximum(t *testing.T) {
	c := newConsole(t)
	tab := c.openScale(fixture.Autoscaler("v2"))
	tab.Fill(leastField, "11")
	tab.Press("Scale", "dialog")
	tab.Shows("small: the minimum, 11, is above the maximum, 10", "dialog .error")

	tab.Fill(leastField, "8")
	c.Edit(func(cluster *rayv1.RayCluster) { fixture.Workers(cluster).MaxReplicas = new(int32(4)) })
	tab.Press("Scale", "dialog")
	tab.Shows("the minimum, 8, is above the maximum, 4", "dialog .error")

	tab.Fill(mostField, "99999999999")
	tab.Press("Scale", "dialog")
	tab.Shows("small: Maximum is too large", "dialog .error")
	assert.Zero(t, *fixture.Workers(c.Cluster()).MinReplicas)
}

func TestScaleKeepsReplicasWithinTheirBounds(t *testing.T) {
	c := newConsole(t)
	// The operator raises replicas to the minimum, so such a group must not stand in the way of another.
	tab := c.openScale(withGPUGroup, func(cluster *rayv1.RayCluster) {
		cluster.Spec.WorkerGroupSpecs[1].MinReplicas = new(int32(2))
	})
	tab.Fill("dialog input", "11")
	tab.Press("Scale", "dialog")
	tab.Shows("small: 11 replicas are outside the group's bounds, 0 to 10", "dialog .error")

	tab.Fill("dialog input", "10")
	tab.confirm("Scale")
	assert.Equal(t, map[string]int32{"small": 10, "gpu": 1}, c.replicas())
}

func TestScaleShowsNoLimitAsAnEmptyMaximum(t *testing.T) {
	c := newConsole(t)
	tab := c.openScale(fixture.Autoscaler("v2"), withGPUGroup, func(cluster *rayv1.RayCluster) {
		fixture.Workers(cluster).MaxReplicas = nil
	})
	tab.Holds(mostField, "")
	tab.Screenshot("scale-autoscaled")
	tab.Fill(mostField, "4")
	tab.confirm("Scale")
	assert.EqualValues(t, 4, *fixture.Workers(c.Cluster()).MaxReplicas)

	tab.Reload()
	tab.Press("Scale", "main")
	tab.Holds(mostField, "4")
	tab.Fill(mostField, "")
	tab.confirm("Scale")
	assert.EqualValues(t, math.MaxInt32, *fixture.Workers(c.Cluster()).MaxReplicas)
}
