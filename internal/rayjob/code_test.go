package rayjob

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/reasons"
)

var codeURI = codestore.ZipRef(strings.Repeat("a", 40)).URI()

func withCode(s *snapshot) { s.job.Spec.RuntimeEnvYAML = "working_dir: " + codeURI }

func TestAJobWaitsForItsCode(t *testing.T) {
	has := func(code string) edit { return func(s *snapshot) { s.report.Code = code } }
	unusable := func(reason string) edit { return func(s *snapshot) { s.report.Unusable = cause.New(reason, "") } }
	missing := unusable(reasons.StoredCodeMissing)

	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"after a restart":    {edits{silent}, "Initializing"},
		"the code is in Ray": {edits{has(codeURI)}, "Running +submitter"},
		"other code is":      {edits{has("gcs://other.zip")}, "Initializing"},
		"uploads fail":       {edits{down, longDown}, "Failed JobStatusCheckTimeoutExceeded"},
		"missing":            {edits{missing, retries}, "Failed StoredCodeMissing"},
		"lost since":         {edits{unsent, missing, retries}, "Failed StoredCodeMissing"},
		"no env Secret":      {edits{unsent, unusable(reasons.EnvSecretMissing), retries}, "Failed EnvSecretMissing"},
		"the user submits":   {edits{mode(rayv1.InteractiveMode)}, "Waiting"},
	} {
		s := running(append(edits{withCode, initializing, noSubmitter, lacks("s")}, test.edits...))
		assert.Equal(t, test.want, outcome(planJob(s)), name)
	}
}

func TestCodeIsOrderedUntilTheJobStarts(t *testing.T) {
	inComment := func(s *snapshot) { s.job.Spec.RuntimeEnvYAML = "# working_dir: " + codeURI }
	for name, test := range map[string]struct {
		edits edits
		want  string
	}{
		"initializing": {edits{initializing}, codeURI},
		"unsent":       {edits{unsent}, codeURI},
		"pending":      {edits{stage(rayv1.JobRunning, "PENDING")}, codeURI},
		"running":      {nil, ""},
		"stopping":     {edits{unsent, stopAsked}, ""},
		"in a comment": {edits{unsent, inComment}, ""},
	} {
		assert.Equal(t, test.want, planOrder(running(append(edits{withCode}, test.edits...))).Code, name)
	}
}
