package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestGangSizesThatASchedulerReadsDifferently(t *testing.T) {
	elastic := both(fixture.Replicas(4), minimumOfTwo)
	for name, test := range map[string]struct {
		scheduler string
		edit      fixture.Edit
		warnings  []string
	}{
		"KAI, below the minimum": {scheduler: config.KAI, edit: minimumOfTwo, warnings: []string{group + ".replicas"}},
		"KAI, above the minimum": {scheduler: config.KAI, edit: elastic},
		"KAI, opted out": {
			scheduler: config.KAI,
			edit:      both(minimumOfTwo, fixture.Label(rayv1.LabelBatchScheduler, "none")),
		},
		"YuniKorn, above the minimum": {scheduler: config.YuniKorn, edit: elastic, warnings: []string{group + ".minReplicas"}},
		"YuniKorn, no minimum":        {scheduler: config.YuniKorn, edit: fixture.Replicas(4)},
		"YuniKorn, autoscaled":        {scheduler: config.YuniKorn, edit: both(elastic, fixture.Autoscaler(""))},
		"YuniKorn, described": {
			scheduler: config.YuniKorn,
			edit:      both(elastic, fixture.Annotate(desired.YuniKornTaskGroups, "[]")),
		},
	} {
		cfg := config.Default()
		cfg.BatchScheduler = test.scheduler
		result := Cluster(fixture.Cluster(fixture.Label(rayv1.LabelGangScheduling, "true"), test.edit), cfg)
		assert.Equal(t, test.warnings, fieldsOf(result.Warnings), name)
	}
}
