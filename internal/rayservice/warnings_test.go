package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestALocalWorkingDirIsWarnedOfUntilItIsCorrected(t *testing.T) {
	local := func(service *rayv1.RayService) {
		service.Spec.ServeConfigV2 = "applications: [{import_path: a:app, runtime_env: {working_dir: .}}]"
	}
	var stored rayv1.RayServiceStatus
	for range 2 {
		s := snapshotOf(1, local)
		s.service.Status = stored
		stored = *planService(s, nil).status

		warning := meta.FindStatusCondition(stored.Conditions, rayv1.ConditionSpecWarning)
		require.NotNil(t, warning)
		assert.Contains(t, warning.Message, "kubectl ray serve deploy")
	}

	corrected := snapshotOf(2)
	corrected.service.Status = stored
	assert.Nil(t, meta.FindStatusCondition(planService(corrected, nil).status.Conditions, rayv1.ConditionSpecWarning))
}
