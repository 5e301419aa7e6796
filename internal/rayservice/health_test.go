package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/test/fixture"
)

// healthOf names the condition that GitOps tools go by, with its reason. It is empty if the spec is rolled out.
func healthOf(status *rayv1.RayServiceStatus) string {
	for _, kind := range []string{rayv1.ConditionStalled, rayv1.ConditionReconciling} {
		if condition := meta.FindStatusCondition(status.Conditions, kind); condition != nil {
			return kind + "/" + condition.Reason
		}
	}
	return ""
}

func TestHealthFollowsRaysAnswerToThePresentSpec(t *testing.T) {
	var stored rayv1.RayServiceStatus
	for _, step := range []struct {
		name       string
		generation int64
		// answer is the application's status. It is empty until Ray has answered.
		answer string
		want   string
	}{
		{name: "serving", generation: 1, answer: "RUNNING", want: ""},
		{name: "the operator restarts", generation: 1, want: ""},
		{name: "an edit", generation: 2, want: "Reconciling/WaitingForRay"},
		{name: "still no answer", generation: 2, want: "Reconciling/WaitingForRay"},
		{name: "deploying", generation: 2, answer: "DEPLOYING", want: "Reconciling/Deploying"},
		{name: "failed", generation: 2, answer: "DEPLOY_FAILED", want: "Stalled/ApplicationDeployFailed"},
		{name: "the operator restarts again", generation: 2, want: "Stalled/ApplicationDeployFailed"},
		{name: "a correction", generation: 3, want: "Reconciling/WaitingForRay"},
		{name: "unhealthy", generation: 3, answer: "UNHEALTHY", want: "Reconciling/ApplicationUnhealthy"},
		{name: "serving again", generation: 3, answer: "RUNNING", want: ""},
	} {
		s := snapshotOf(step.generation)
		s.service.Status = stored
		s.with(madeFrom("old"), nil)
		s.active.report.Applications = map[string]ray.Application{"hello": {Status: step.answer}}
		if step.answer == "" {
			s.active.report = raypoll.ServeReport{}
		}

		stored = *planService(s, nil).status
		assert.Equal(t, step.want, healthOf(&stored), step.name)
	}
}

func TestNewClusterIsNotBlamedForTheOldOnesFailure(t *testing.T) {
	s := snapshotOf(2, fixture.Version("2")).with(madeFrom("old"), nil)
	s.active.report.Applications = map[string]ray.Application{"hello": {Status: "DEPLOY_FAILED"}}
	assert.Equal(t, "Reconciling/Starting", healthOf(planService(s, nil).status))
}

func TestIncrementalUpgradeIsReconciling(t *testing.T) {
	assert.Contains(t, healthOf(planService(midUpgrade(), nil).status), "Reconciling/")
}
