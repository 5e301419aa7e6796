package validate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestFailurePolicy(t *testing.T) {
	rule := func(text string) string { return "failurePolicy: {rules: [" + text + "]}" }
	const shared = "clusterSelector: {ray.io/cluster: c}\n"

	for spec, fault := range map[string]string{
		"failurePolicy: {}":                            "",
		"failurePolicy: {disruptionLimit: 3}":          "",
		shared + "failurePolicy: {disruptionLimit: 0}": "",

		"failurePolicy: {disruptionLimit: -1}":                                 "failurePolicy.disruptionLimit: is negative",
		shared + "failurePolicy: {disruptionLimit: 1}":                         "failurePolicy.disruptionLimit: a job with clusterSelector",
		"submissionMode: InteractiveMode\nfailurePolicy: {disruptionLimit: 1}": "cannot be retried",

		rule("{action: FailJob, onExitCodes: {operator: NotIn, values: [0, -9]}}"): "",
		rule("{action: Ignore, onExitCodes: {operator: In, values: [1]}}"):         "failurePolicy.rules[0].action",
		rule("{onExitCodes: {operator: In, values: [1]}}"):                         "rules[0].action: is missing",
		rule("{action: Count, onExitCodes: {values: [1]}}"):                        "rules[0].onExitCodes.operator: is missing",
		rule("{action: Count, onExitCodes: {operator: In}}"):                       "onExitCodes.values: must list",
		rule("{action: Count, onExitCodes: {operator: In, values: [0]}}"):          "onExitCodes.values: has 0",
	} {
		job := fixture.Job("", "true")
		require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &job.Spec))
		cron := &rayv1.RayCronJob{ObjectMeta: job.ObjectMeta, Spec: rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: job.Spec}}

		for path, faults := range map[string]validate.Findings{
			"spec.failurePolicy":             validate.Job(job, config.Default()),
			"spec.jobTemplate.failurePolicy": validate.CronJob(cron, config.Default()),
		} {
			if fault == "" {
				assert.Empty(t, faults, spec)
				continue
			}
			assert.Contains(t, faults.String(), path, spec)
			assert.Contains(t, faults.String(), fault, spec)
		}
	}
}
