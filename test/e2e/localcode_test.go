//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPluginSendsEveryFormOfLocalCode(t *testing.T) {
	u := user{newLab(t, nil), t.TempDir()}
	for name, text := range map[string]string{
		"code/main.py":      "import single, packed\nprint('the sum is', single.a + packed.b)\n",
		"library/packed.py": "b = 2\n",
		"single.py":         "a = 40\n",
		"requirements.txt":  "requests\n", // the image has it, so pip needs no index
	} {
		path := filepath.Join(u.home, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	for _, name := range []string{"code", "library"} {
		u.run("", "tar", "-czf", filepath.Join(u.home, name+".tar.gz"), "-C", filepath.Join(u.home, name), ".")
	}

	u.must("", "apply", "-f", "../../config/user-role.yaml")
	u.must("", "create", "rolebinding", "ml", "--role=ray-user", "--user=ml")
	asUser := func(line string) string { return u.ray(0, strings.Fields("--as=ml "+line)...) }

	asUser("create cluster c --no-cpu-limits --worker-replicas=0 --wait")
	assert.NotNil(t, u.Cluster().Spec.WorkerGroupSpecs[0].RayStartParams)
	const env = `{"py_modules":["single.py","library.tar.gz"],"pip":{"packages":"requirements.txt"}}`
	out := asUser("job submit -c c --working-dir=code.tar.gz --runtime-env-json=" + env + " -- python main.py")
	assert.Contains(t, out, "the sum is 42")
}
