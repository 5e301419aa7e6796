package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

var (
	wantsGPU  = rayv1.DemandStatus{Reason: "NoSuchResource", Wants: "{GPU: 1}", JobID: "a", Message: "no GPU", Cure: "Add one."}
	atMaximum = rayv1.DemandStatus{Reason: "GroupAtMaximum", Wants: "{CPU: 1}", JobID: "b", Message: "at the limit", Cure: "Raise it."}
	queues    = rayv1.DemandStatus{Reason: "WaitingForResources", Wants: "{CPU: 2}", JobID: "c", Message: "2 tasks queue"}
)

func demanding(demands ...rayv1.DemandStatus) *rayv1.RayCluster {
	c := cluster(allReady, headReady)
	c.Status.Demands = demands
	return c
}

func TestDemandsOfACluster(t *testing.T) {
	report := with().examine(t, demanding(wantsGPU, atMaximum, queues))
	require.Equal(t, []string{"NoSuchResource in RayCluster c: no GPU", "GroupAtMaximum in RayCluster c: at the limit"}, found(report))
	assert.Equal(t, "Add one.", report.Findings[0].Cure)
	assert.Contains(t, tree(report.Tree), "  broken Demand {GPU: 1}: NoSuchResource")

	report = with().examine(t, demanding(queues))
	assert.Empty(t, report.Findings)
	assert.Contains(t, tree(report.Tree), "  waiting Demand {CPU: 2}: 2 tasks queue")
}

func TestAJobOnASharedClusterHasOnlyItsOwnDemands(t *testing.T) {
	shared := demanding(wantsGPU, atMaximum, queues)
	for id, want := range map[string]struct {
		reason   string
		findings []string
	}{
		"a": {reason: "NoSuchResource", findings: []string{"NoSuchResource in RayJob j: no GPU"}},
		"b": {reason: "GroupAtMaximum", findings: []string{"GroupAtMaximum in RayJob j: at the limit"}},
		"c": {reason: "Running"},
	} {
		job := &rayv1.RayJob{ObjectMeta: named("j")}
		job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: "c"}
		job.Status = rayv1.RayJobStatus{
			JobDeploymentStatus: rayv1.JobRunning,
			JobID:               id,
			RayClusterName:      "c",
			RayClusterStatus:    shared.Status,
			Conditions:          []metav1.Condition{fails("Complete", want.reason, "")},
		}
		assert.Equal(t, want.findings, found(with(shared).examine(t, job)), id)
	}
}

func TestAServicesDemandIsFoundOnce(t *testing.T) {
	active := demanding(wantsGPU)
	service := &rayv1.RayService{ObjectMeta: named("s")}
	service.Status.Reason = wantsGPU.Reason
	service.Status.Conditions = []metav1.Condition{holds(rayv1.ConditionDemandsUnmet, wantsGPU.Reason, "")}
	service.Status.ActiveServiceStatus = rayv1.ServeClusterStatus{RayClusterName: "c", RayClusterStatus: active.Status}
	assert.Equal(t, []string{"NoSuchResource in RayService s: no GPU"}, found(with(active).examine(t, service)))
}
