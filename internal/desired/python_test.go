package desired

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScriptsFindRaysPython(t *testing.T) {
	for name, test := range map[string]struct{ ray, python string }{
		"named in the first line":  {ray: "#!ROOT/other/python3.11\nimport ray", python: "/other/python3.11"},
		"named in the second line": {ray: "#!/bin/sh\n'''exec' 'ROOT/other/python' \"$0\"", python: "/other/python"},
		"beside ray":               {ray: "#!/bin/sh\n'''exec' \"$(dirname \"$0\")\"/'python'", python: "/tool/python"},
		"left to PATH":             {ray: "#!/usr/bin/env python", python: "/path/python"},
		"no ray":                   {python: "/path/python"},
	} {
		root := t.TempDir()
		writeProgram(t, root+"/path/python", "#!/bin/sh\necho $0")
		writeProgram(t, root+test.python, "#!/bin/sh\necho $0")
		if test.ray != "" {
			writeProgram(t, root+"/tool/ray", strings.ReplaceAll(test.ray, "ROOT", root))
			require.NoError(t, os.Symlink(root+"/tool/ray", root+"/path/ray"))
		}

		// Ray runs an entrypoint with sh.
		command := exec.Command("sh", "-c", runScript)
		command.Env = []string{"PATH=" + root + "/path:/usr/bin:/bin"}
		out, err := command.CombinedOutput()
		require.NoError(t, err, name)
		assert.Equal(t, root+test.python+"\n", string(out), name)
	}
}
