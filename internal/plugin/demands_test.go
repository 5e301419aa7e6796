package plugin

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestEachDemandOfAJobIsSaidOnce(t *testing.T) {
	said := &bytes.Buffer{}
	a := &app{}
	a.ErrOut = said
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.Status.JobDeploymentStatus = rayv1.JobRunning
	job.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionComplete, Reason: "NoSuchResource", Message: "the same"}}
	n := a.newNarrator(job)

	gpu := rayv1.DemandStatus{Reason: "NoSuchResource", Wants: "{GPU: 1}", Message: "1 task wants a GPU", Cure: "Add one."}
	recounted := rayv1.DemandStatus{Reason: "NoSuchResource", Wants: "{GPU: 1}", Message: "2 tasks want a GPU"}
	tpu := rayv1.DemandStatus{Reason: "NoSuchResource", Wants: "{TPU: 1}", Message: "1 task wants a TPU"}
	for _, demands := range [][]rayv1.DemandStatus{{gpu}, {gpu}, {recounted, tpu}} {
		job.Status.RayClusterStatus.Demands = demands
		n.sayCauses(job)
	}
	assert.Equal(t, "Waiting: 1 task wants a GPU. Add one.\nWaiting: 1 task wants a TPU.\n", said.String())
}

func TestEachDemandOfARolloutIsSaidOnce(t *testing.T) {
	said := &bytes.Buffer{}
	r := rolloutOf(2, "Ready", "RolledOut", "Reconciling")
	r.app = &app{}
	r.ErrOut = said
	r.saidDemands = map[string]bool{}
	status := &r.service.Status
	status.Reason = "NoSuchResource"

	for _, message := range []string{"1 replica wants a GPU", "2 replicas want a GPU"} {
		status.Message = message
		status.PendingServiceStatus.RayClusterStatus.Demands = []rayv1.DemandStatus{{Reason: status.Reason, Message: message}}
		assert.Empty(t, r.assess().why.Message)
	}
	assert.Equal(t, "Waiting: 1 replica wants a GPU.\n", said.String())
}

func TestGetShowsADemandThatNeedsAttention(t *testing.T) {
	for reason, want := range map[string][]any{
		"NoSuchResource":      {"NoSuchResource", "NoSuchResource", "why"},
		"GroupAtMaximum":      {"GroupAtMaximum", "GroupAtMaximum", "why"},
		"WaitingForResources": {"RayClusterProvisioned", "AllPodsReady", ""},
	} {
		cluster := fixture.Cluster()
		cluster.Status.Conditions = []metav1.Condition{
			{Type: rayv1.ConditionReady, Status: metav1.ConditionTrue, Reason: "AllPodsReady"},
			{Type: rayv1.ConditionProvisioned, Status: metav1.ConditionTrue},
			{Type: rayv1.ConditionDemandsUnmet, Status: metav1.ConditionTrue, Reason: reason, Message: "why"},
		}
		cells := clusterRows(cluster)[0]
		assert.Equal(t, want, []any{cells["condition"], cells["reason"], cells["message"]})
	}
}
