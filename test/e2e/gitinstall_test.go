//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const (
	modulePath = "github.com/heliostat/heliostat"
	// madeUpTag exists only in the test's own clone and module cache.
	madeUpTag = "v0.999.0"

	answerScript = "import ray\nprint('The answer is', ray.get(ray.remote(lambda: 6 * 7).remote()))\n"
	pythonUse    = `
import sys, heliostat
print(heliostat.__file__)
jobs = heliostat.Client(sys.argv[1]).jobs
jobs.create(heliostat.job("from-python", "python main.py", cluster=heliostat.cluster(workers=[]), working_dir="."))
for line in jobs.follow("from-python", timeout=240):
    print(line)
jobs.wait("from-python", timeout=240)
`
)

// outsider has no checkout. They have a git URL, and a team's user's rights in one namespace.
type outsider struct {
	member
	url string
	env []string
}

// newOutsider publishes the checkout's last commit, so the test does not see uncommitted edits.
func newOutsider(t *testing.T) outsider {
	alice := onboardTeam(t, "{}")
	repository := filepath.Join(t.TempDir(), "heliostat.git")
	alice.run("", "git", "clone", "--quiet", "--bare", "--single-branch", "--no-tags", "../..", repository)
	alice.run("", "git", "-C", repository, "update-ref", "refs/tags/"+madeUpTag, "HEAD")

	url := "file://" + repository
	// The lab has no network, so other modules come from those that `make e2e` has downloaded.
	downloads := filepath.Join(alice.run("", "go", "env", "GOMODCACHE"), "cache", "download")
	return outsider{member: alice, url: url, env: []string{
		"KUBECONFIG=" + alice.kubeconfig,
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url." + url + ".insteadOf",
		"GIT_CONFIG_VALUE_0=https://" + modulePath,
		"GOPRIVATE=" + modulePath,
		"GOPROXY=file://" + downloads,
		"GOSUMDB=off",
		"GOMODCACHE=" + t.TempDir(),
		// With -trimpath, the build cache serves a module cache at any path.
		"GOFLAGS=-modcacherw -trimpath",
		"GOWORK=off",
		"CGO_ENABLED=0",
	}}
}

// inNewHome gives the outsider an empty directory for a subtest.
func (o outsider) inNewHome(t *testing.T) outsider {
	own := *o.Driver
	own.T = t
	o.Driver = &own
	o.home = t.TempDir()
	t.Cleanup(func() {
		// The next head needs the CPU. After a failure, the lab's own clean-up prints what is there.
		if !t.Failed() {
			o.must("", "delete", "rayjobs", "--all", "--cascade=foreground")
		}
	})
	return o
}

// runs runs a program in the outsider's directory, which must succeed.
func (o outsider) runs(program string, args ...string) string {
	o.T.Helper()
	command := exec.CommandContext(o.T.Context(), program, args...)
	command.Dir = o.home
	command.Env = append(command.Environ(), o.env...)
	out, err := command.CombinedOutput()
	o.T.Logf("$ %s %s\n%s", program, strings.Join(args, " "), out)
	require.NoError(o.T, err)
	return string(out)
}

func (o outsider) writes(name, text string) {
	require.NoError(o.T, os.WriteFile(filepath.Join(o.home, name), []byte(text), 0o644))
}

func TestClientsInstallFromAGitURL(t *testing.T) {
	alice := newOutsider(t)
	t.Run("Go program", func(t *testing.T) { alice.inNewHome(t).usesTheGoModule() })
	t.Run("plugin", func(t *testing.T) { alice.inNewHome(t).usesThePlugin() })
	t.Run("wheel", func(t *testing.T) { alice.inNewHome(t).usesTheWheel() })
}

func (o outsider) usesTheGoModule() {
	t := o.T
	example, err := os.ReadFile("../../examples/go-client/main.go")
	require.NoError(t, err)
	o.writes("main.go", string(example))
	o.runs("go", "mod", "init", "example.test/hello")
	o.runs("go", "get", modulePath+"@"+madeUpTag)
	o.runs("go", "build", "-mod=mod", "-o", "hello")
	assert.Contains(t, o.runs("go", "list", "-m", modulePath), madeUpTag)

	out := o.runs("./hello")
	require.Regexp(t, `^Created hello-\w+\n`, out)
	name := strings.Fields(out)[1]
	assert.Contains(t, out, name+" "+string(rayv1.JobRunning))
	assert.Contains(t, out, name+" Complete SUCCEEDED")
	o.requireEnd(name, succeeded)
	assert.Contains(t, o.runsKubectl("logs job/"+name), "The answer is 42")
}

func (o outsider) usesThePlugin() {
	t := o.T
	installed := t.TempDir()
	o.runs("env", "GOBIN="+installed, "go", "install", modulePath+"/cmd/kubectl-ray@"+madeUpTag)
	path := "PATH=" + installed + ":" + os.Getenv("PATH")
	version := o.runs("env", path, "kubectl", "ray", "version")
	assert.Contains(t, version, "plugin version: "+strings.TrimPrefix(madeUpTag, "v")+"\n")

	o.writes("main.py", answerScript)
	out := o.runs("env", path, "kubectl", "ray", "job", "submit", "--name=from-plugin", "--worker-replicas=0",
		"--working-dir=.", "--", "python", "main.py")
	assert.Contains(t, out, "The answer is 42")
	o.requireEnd("from-plugin", succeeded)
}

func (o outsider) usesTheWheel() {
	t := o.T
	installed := t.TempDir()
	python := o.toolsetPython()
	// The toolset has the dependencies and setuptools.
	o.runs(python, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir",
		"--target", installed, "git+"+o.url+"@"+madeUpTag+"#subdirectory=clients/python")

	o.writes("main.py", answerScript)
	out := o.runs("env", "PYTHONPATH="+installed, python, "-c", pythonUse, o.Namespace)
	assert.Contains(t, out, filepath.Join(installed, "heliostat"))
	assert.Contains(t, out, "The answer is 42")
	o.requireEnd("from-python", succeeded)
}
