package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The script checks VERSION, IMAGE and PLATFORMS in that order. Each case has a bad platform, so that nothing is built.
func TestReleaseRefusesBadSettingsBeforeItDeletesAnything(t *testing.T) {
	script, err := os.ReadFile("../../hack/release.sh")
	require.NoError(t, err)
	checkout := t.TempDir()
	writeFile(t, filepath.Join(checkout, "hack/release.sh"), string(script))
	writeFile(t, filepath.Join(checkout, "dist/earlier"), "")

	for _, test := range []struct{ version, image, refused string }{
		{version: "", image: "heliostat", refused: "VERSION"},
		{version: "v1.2.3", image: "heliostat", refused: "VERSION"},
		{version: "1.2", image: "heliostat", refused: "VERSION"},
		{version: "1.02.3", image: "heliostat", refused: "VERSION"},
		{version: "1.2.3+build", image: "heliostat", refused: "VERSION"},
		{version: "1.2.3-nightly", image: "heliostat", refused: "VERSION"},
		{version: "1.2.3", image: "", refused: "IMAGE"},
		{version: "1.2.3", image: "registry.example.test/Team/heliostat", refused: "IMAGE"},
		{version: "1.2.3", image: "registry.example.test/heliostat:1.2.3", refused: "IMAGE"},
		{version: "1.2.3", image: "https://registry.example.test/heliostat", refused: "IMAGE"},
		{version: "0.10.0", image: "heliostat.local/operator", refused: "PLATFORMS"},
		{version: "1.2.3-rc.1", image: "localhost:5000/my-team/heliostat", refused: "PLATFORMS"},
	} {
		command := exec.Command(filepath.Join(checkout, "hack/release.sh"))
		command.Env = append(os.Environ(), "VERSION="+test.version, "IMAGE="+test.image, "PLATFORMS=linux")
		out, err := command.CombinedOutput()

		assert.Error(t, err, test)
		assert.Regexp(t, test.refused+".* is not valid: write ", string(out), test)
		assert.FileExists(t, filepath.Join(checkout, "dist/earlier"))
	}
}

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
}
