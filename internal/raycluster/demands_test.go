package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	clientevents "k8s.io/client-go/tools/events"

	"github.com/heliostat/heliostat/internal/events"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/test/fixture"
)

// demandWrites counts the writes of status that a series of reports causes, at one every 5 s.
type demandWrites struct {
	*pass
	sink   *clientevents.FakeRecorder
	writes int
}

func newDemandWrites() *demandWrites {
	sink := clientevents.NewFakeRecorder(1000)
	r := &Reconciler{events: events.Recorder{Sink: sink}}
	s := &snapshot{now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), cluster: fixture.Cluster(fixture.Replicas(0))}
	return &demandWrites{pass: r.newPass(s, &memory{}), sink: sink}
}

func (d *demandWrites) hear(report raypoll.DemandsReport) {
	d.now = d.now.Add(5 * time.Second)
	d.demandsReport = report
	after := d.cluster.Status.DeepCopy()
	d.setDemands(state{snapshot: d.snapshot}, after)
	if !equality.Semantic.DeepEqual(&d.cluster.Status, after) {
		d.writes++
		d.noteWrittenDemands(d.cluster.Status.Demands, after.Demands)
		d.cluster.Status = *after
	}
}

func tasksWanting(count int, resource string) raypoll.DemandsReport {
	bundle := ray.Bundle{Resources: ray.Resources{resource: 1}, Count: 1}
	return raypoll.DemandsReport{Known: true, Demands: []ray.Demand{{Kind: ray.KindTask, Count: count, Bundles: []ray.Bundle{bundle}}}}
}

func TestChangingCountsOfDemandsCauseAWriteAMinute(t *testing.T) {
	d := newDemandWrites()
	for round := range 120 {
		d.hear(tasksWanting(1+round%7, "CPU"))
	}
	assert.Equal(t, 10, d.writes)
	assert.Len(t, d.sink.Events, 1)

	t.Log("an impossible demand does not wait for its turn, and neither does the end")
	d.hear(tasksWanting(2, "CPU"))
	d.hear(tasksWanting(1, "GPU"))
	require.Len(t, d.cluster.Status.Conditions, 1)
	assert.Equal(t, "NoSuchResource", d.cluster.Status.Conditions[0].Reason)
	d.hear(raypoll.DemandsReport{Known: true})
	assert.Empty(t, d.cluster.Status.Conditions)
	assert.Empty(t, d.cluster.Status.Demands)
}

func TestStoredDemandsStandUntilTheHeadAnswers(t *testing.T) {
	d := newDemandWrites()
	d.hear(tasksWanting(1, "GPU"))

	d.memory = &memory{}
	d.hear(raypoll.DemandsReport{})
	d.hear(tasksWanting(1, "GPU"))
	assert.Equal(t, 1, d.writes)
}
