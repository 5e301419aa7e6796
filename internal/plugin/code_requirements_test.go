package plugin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRequirementsFilesAreInlined(t *testing.T) {
	path := filepath.Join(t.TempDir(), "requirements.txt")
	require.NoError(t, os.WriteFile(path, []byte("numpy\r\n\r\nrequests>=2\r\n"), 0o600))
	lines := []string{"numpy", "requests>=2"}

	env := map[string]any{"uv": path, "pip": map[string]any{"packages": path, "pip_check": true}}
	require.NoError(t, (&app{}).inlineRequirements(env))
	assert.Equal(t, map[string]any{"uv": lines, "pip": map[string]any{"packages": lines, "pip_check": true}}, env)
}
