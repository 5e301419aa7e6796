package desired

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func writeProgram(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
}

// runWithRay runs a container's command with a `ray` that is the given shell text, and gives all that was printed.
// The variables stand for those of the image and of envFrom.
func runWithRay(t *testing.T, container corev1.Container, ray string, variables ...string) string {
	home := t.TempDir()
	writeProgram(t, home+"/bin/ray", "#!/bin/sh\n"+ray)
	writeProgram(t, home+"/.profile", "export SETUP=profile")
	writeProgram(t, home+"/settings", "export SETUP=sourced")

	kubelet := strings.NewReplacer("$(RAY_CLUSTER_NAME)", "c", "$(RAY_CLUSTER_NAMESPACE)", "ns")
	var words []string
	for _, word := range slices.Concat(container.Command, container.Args) {
		words = append(words, kubelet.Replace(word))
	}
	command := exec.Command(words[0], words[1:]...)
	command.Dir = "/"
	command.Env = append(variables, "PATH="+home+"/bin:/usr/bin:/bin", "HOME="+home, "RAY_START_ULIMIT_OPEN_FILES=1024")
	for _, variable := range container.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	out, err := command.CombinedOutput()
	require.NoError(t, err, string(out))
	return strings.TrimSpace(string(out))
}

func headCommand(words ...string) fixture.Edit {
	return func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Command = words }
}

func TestSetupReachesRay(t *testing.T) {
	for want, commands := range map[string][][]string{
		"preparing\nstart done /": {{"bash", "-c", "echo preparing; export SETUP=done"}},
		"start sourced /":         {{"sh", "-c", "source ~/settings"}, {"/bin/bash", "-c", "--", ". ~/settings # a comment"}},
		"start profile /":         {{"bash", "-lc", "true"}, {"bash", "--login", "-c", "true"}},
		"start  /usr":             {{"bash", "-c", "cd /usr\ntrue &"}, {"bash", "-c", "cd /usr; PATH=/nowhere"}},
		"start $1 /":              {{"bash", "-c", "export SETUP=$(cat <<'END'\n$1\nEND\n)$1"}},
		"start early /": {
			{"bash", "-c", "export SETUP=early; exit 3; export SETUP=late"},
			{"bash", "-c", "set -eu; export SETUP=early; false; export SETUP=late"},
			{"bash", "-euo", "pipefail", "-c", "export SETUP=early; false | true; export SETUP=late"},
			{"bash", "-c", "exec 3>/dev/null; export SETUP=early"},
		},
		"replaced\nstart  /": {{"bash", "-c", "exec echo replaced"}},
	} {
		for _, command := range commands {
			container := headPod(builder(headCommand(command...))).Spec.Containers[0]
			assert.Equal(t, want, runWithRay(t, container, `echo "$1 $SETUP $PWD"`), command)
		}
	}
}

func TestRayTakesThePlaceOfTheSetupShell(t *testing.T) {
	container := headPod(builder(headCommand("bash", "-c", "export SHELL_PID=$BASHPID"))).Spec.Containers[0]
	assert.Equal(t, "0", runWithRay(t, container, "echo $(($$ - SHELL_PID))"), "only the first process gets SIGTERM")
}

func TestTracedSetupPrintsNoPassword(t *testing.T) {
	container := headPod(builder(headCommand("bash", "-xc", "true"), fixture.Redis("redis"), func(c *rayv1.RayCluster) {
		c.Spec.GcsFaultToleranceOptions.RedisPassword = &rayv1.RedisCredential{Value: "hunter2"}
	})).Spec.Containers[0]
	out := runWithRay(t, container, `case "$*" in *--redis-password=hunter2*) echo received; esac`)
	assert.Contains(t, out, "received")
	assert.NotContains(t, out, "hunter2")
}
