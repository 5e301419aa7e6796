package scripts

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPythonUnitTests(t *testing.T) {
	t.Parallel()
	needPython(t)
	// Reading the tests here lets go test's cache notice when they change.
	tests, err := os.Open("testdata/unit_tests.py")
	require.NoError(t, err)
	defer tests.Close()

	command := exec.CommandContext(t.Context(), "python3", "-B", "-")
	command.Stdin = tests
	command.Dir = "../../internal/desired"
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	require.Regexp(t, `Ran [1-9]\d* tests`, string(output))
}
