package rayjob

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestAnEscapedEntrypointRunsWithAWarningUntilItIsCorrected(t *testing.T) {
	s := running(edits{fresh})
	s.job.Spec.Entrypoint = `echo one \; echo two`

	p := planJob(s)
	assert.Equal(t, "Initializing", outcome(p))
	warning := meta.FindStatusCondition(p.status.Conditions, rayv1.ConditionSpecWarning)
	require.NotNil(t, warning)
	assert.Contains(t, warning.Message, `spec.entrypoint: has a quoted or escaped ";"`)

	s.job.Status = *p.status
	assert.True(t, meta.IsStatusConditionTrue(planJob(s).status.Conditions, rayv1.ConditionSpecWarning))

	s.job.Spec.Entrypoint = "echo one; echo two"
	s.job.Generation++
	assert.Nil(t, meta.FindStatusCondition(planJob(s).status.Conditions, rayv1.ConditionSpecWarning))
}
