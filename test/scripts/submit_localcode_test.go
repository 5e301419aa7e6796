package scripts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/desired"
)

func TestStoredCodeIsPassedThrough(t *testing.T) {
	s := newSubmission(t, "true")
	uri := codestore.ZipRef(codestore.Digest(nil)).URI()
	s.job.Spec.RuntimeEnvYAML = "{working_dir: '" + uri + "', py_modules: ['" + uri + "']}"
	require.Zero(t, s.run().code)
	assert.Equal(t, map[string]any{"working_dir": uri, "py_modules": []any{uri}}, s.sent()["runtime_env"])
}

func TestTheImageItselfIsNotUploaded(t *testing.T) {
	s := newSubmission(t, "true")
	s.job.Spec.RuntimeEnvYAML = "{working_dir: /, excludes: ['*.csv', data/]}"
	end := s.run()
	assert.Equal(t, desired.SubmitterGaveUp, end.code)
	assert.Contains(t, end.terminationMessage, "kubectl ray job submit")
	assert.Empty(t, s.jobs.Received())
}

func TestADirectoryIsUploadedIfItsPythonIsExcluded(t *testing.T) {
	s := newSubmission(t, "true")
	s.job.Spec.RuntimeEnvYAML = "{working_dir: /, excludes: ['/*', '!/app']}"
	require.Zero(t, s.run().code)
	assert.Len(t, s.jobs.Received(), 1)
}
