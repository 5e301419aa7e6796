package plugin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

// constructorFailure is Ray 2.54's message, with fewer of Ray's own frames.
const constructorFailure = "The deployment failed to start 3 times in a row. Error:\n" +
	"\x1b[36mray::ServeReplica:a:G.initialize_and_get_metadata()\x1b[39m (pid=1221)\n" +
	`  File "/home/ray/anaconda3/lib/python3.11/site-packages/ray/serve/_private/replica.py", line 2833, in _call_func_or_gen
    result = callable(*args, **kwargs)
  File "/tmp/ray/session_1/runtime_resources/working_dir_files/heliostat_0a/shop/m.py", line 7, in __init__
    raise ValueError('no model')
ValueError: no model` + "\x1b[39m"

// rolloutOf is about generation 2 of a service with stored code, whose status has these conditions true.
func rolloutOf(observed int64, conditions ...string) *rollout {
	service := fixture.Service()
	service.Generation = 2
	service.Spec.ServeConfigV2 = "a: " + codestore.ZipRef(codestore.Digest(nil)).URI()
	service.Status.ObservedGeneration = observed
	service.Status.ActiveServiceStatus.RayClusterName = "old"
	for _, kind := range conditions {
		service.Status.Conditions = append(service.Status.Conditions, metav1.Condition{
			Type:               kind,
			Status:             metav1.ConditionTrue,
			Reason:             reasons.ApplicationDeployFailed,
			ObservedGeneration: observed,
		})
	}
	return &rollout{service: service, serveConfig: service.Spec.ServeConfigV2, began: time.Now()}
}

func TestRolloutTakesNoNoticeOfStaleStatus(t *testing.T) {
	assert.False(t, rolloutOf(1, "Ready", "RolledOut").assess().done)
	assert.False(t, rolloutOf(1, "Ready", "Stalled").assess().done)
	assert.False(t, rolloutOf(2, "Ready", "RolledOut", "Reconciling").assess().done)

	current := rolloutOf(2, "Ready", "RolledOut")
	assert.True(t, current.assess().done)
	assert.NoError(t, current.failure)
}

func TestRolloutFailsOnAnOldOperatorOrAnotherVersion(t *testing.T) {
	assert.ErrorContains(t, rolloutOf(2, "Ready").whyFailed(), "the operator is too old")

	overtaken := rolloutOf(2, "Ready", "RolledOut")
	overtaken.service.Spec.ServeConfigV2 = "b: c"
	assert.ErrorContains(t, overtaken.whyFailed(), "another version meanwhile")
}

func TestFailureHasTheUsersEndOfTheTracebackAndWhatServes(t *testing.T) {
	failed := map[string]rayv1.ApplicationStatus{"a": {
		Status:  "DEPLOY_FAILED",
		Message: "Failed to update the deployments ['G'].",
		ServeDeploymentStatuses: map[string]rayv1.ServeDeploymentStatus{
			"G": {Status: "DEPLOY_FAILED", Message: constructorFailure},
		},
	}}

	onNewCluster := rolloutOf(2, "Ready", "RolledOut", "Stalled")
	onNewCluster.service.Status.PendingServiceStatus = rayv1.ServeClusterStatus{RayClusterName: "new", ApplicationStatuses: failed}
	require.EqualError(t, onNewCluster.whyFailed(), `the new version of rayservice/s does not serve: deployment G of application a failed to start:
  |   File "shop/m.py", line 7, in __init__
  |     raise ValueError('no model')
  | ValueError: no model
The earlier version is still serving, on RayCluster old. Correct that, and deploy again.`)

	inPlace := rolloutOf(2, "Ready", "RolledOut", "Stalled")
	inPlace.service.Status.ActiveServiceStatus.ApplicationStatuses = failed
	assert.ErrorContains(t, inPlace.whyFailed(), "It was deployed in place")
	assert.ErrorContains(t, rolloutOf(2, "RolledOut", "Stalled").whyFailed(), "Nothing is serving")
}
