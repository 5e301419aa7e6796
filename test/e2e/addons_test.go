//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/stretchr/testify/require"
)

// addons is where `make addons` puts other projects' programs and CRDs.
const addons = "../../bin/addons"

// startAddon runs a program in the lab's network until the test ends.
func (l lab) startAddon(name string, args ...string) {
	l.startCommand(name, exec.Command(filepath.Join(addons, name), args...))
}

func (l lab) startCommand(name string, command *exec.Cmd) {
	log, err := os.Create(filepath.Join(addons, name+".log"))
	require.NoError(l.T, err)
	command.Stdout, command.Stderr = log, log
	require.NoError(l.T, command.Start())
	l.T.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
		_ = log.Close()
	})
}

// installCRDs installs them under the running operator, which must notice.
func (l lab) installCRDs(dir string) {
	l.must("", "apply", "--server-side", "-f", filepath.Join(addons, dir)+"/")
	l.must("", "wait", "--for=condition=Established", "crd", "--all")
}

func (l lab) apply(manifest string) { l.must(manifest, "apply", "-f", "-") }

func (l lab) must(stdin string, args ...string) string {
	l.T.Helper()
	out, err := l.kubectl(stdin, args...)
	require.NoError(l.T, err, out)
	return out
}

// enableInChart flips one of the operator's switches until the test ends.
func (l lab) enableInChart(name string) {
	l.setChartValues(name+"=true", name+"=false")
}

func (l lab) setChartValues(during, after string) {
	set := func(values string) {
		out, err := exec.Command("helm", "upgrade", "heliostat", "../../charts/heliostat-operator", "--namespace=heliostat",
			"--reuse-values", "--wait", "--set="+values).CombinedOutput()
		require.NoError(l.T, err, string(out))
	}
	set(during)
	l.T.Cleanup(func() { set(after) })
}
