package raycronjob

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestAWarningShowsAndStopsNoRun(t *testing.T) {
	s := hourly(spec{JobTemplate: fixture.Job("", `echo one \; echo two`).Spec}, time.Hour, nil)
	s.warnings = validate.Object(s.cron, config.Default()).Warnings

	p := planRuns(s)
	assert.NotNil(t, p.create)
	warning := meta.FindStatusCondition(p.status.Conditions, rayv1.ConditionSpecWarning)
	require.NotNil(t, warning)
	assert.Contains(t, warning.Message, "spec.jobTemplate.entrypoint: has a quoted or escaped")

	s.cron.Status = *p.status
	s.warnings = nil
	assert.Nil(t, meta.FindStatusCondition(planRuns(s).status.Conditions, rayv1.ConditionSpecWarning))
}
