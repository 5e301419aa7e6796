//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/codestore"
)

const blockSeparator = "==== next block ===="

var (
	// shellBlock is a block of commands, and the block of their output if one follows.
	shellBlock     = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	failingCommand = regexp.MustCompile(`(?m)^(.*)# exits with (\d+)$`)
)

// tutorialScript gives the tutorial's commands as one script, and the output that the page shows for each block.
func tutorialScript(t *testing.T) (script string, shown []string) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	// The first step installs the operator, as `make e2e` has done.
	_, steps, found := strings.Cut(string(page), "\n## 2. ")
	require.True(t, found)

	var blocks []string
	for _, match := range shellBlock.FindAllStringSubmatch(steps, -1) {
		blocks = append(blocks, failingCommand.ReplaceAllString(match[1], `code=0; $1 || code=$$?; test $$code = $2`))
		shown = append(shown, match[2])
	}
	return strings.Join(blocks, "echo '"+blockSeparator+"'\n"), shown
}

// patternOf matches output that has the shown lines in their order. An ellipsis stands for any text in a line.
func patternOf(shown string) string {
	lines := regexp.QuoteMeta(strings.TrimSpace(shown))
	return strings.NewReplacer("…", ".*", "\n", "(?s:.*)").Replace(lines)
}

func TestTeamUserFollowsTheTutorial(t *testing.T) {
	alice := onboardTeam(t, "{}")
	script, shown := tutorialScript(t)

	shell := exec.CommandContext(t.Context(), "timeout", "20m", "bash", "-e", "-c", script)
	shell.Dir = "../.."
	shell.Env = append(os.Environ(), "KUBECONFIG="+alice.kubeconfig)
	out, err := shell.CombinedOutput()
	t.Log(string(out))
	require.NoError(t, err)

	outputs := strings.Split(string(out), blockSeparator)
	require.Len(t, outputs, len(shown))
	for i, output := range outputs {
		assert.Regexp(t, patternOf(shown[i]), output)
	}

	alice.requireStoredCodeToGo()
}

// requireStoredCodeToGo has the operator sweep twice, and moves the marks of the first sweep an hour back.
func (l lab) requireStoredCodeToGo() {
	stored := func(t require.TestingT) []corev1.Secret {
		var secrets corev1.SecretList
		require.NoError(t, admin.List(l.T.Context(), &secrets, client.InNamespace(l.Namespace), client.HasLabels{codestore.Label}))
		return secrets.Items
	}
	sweep := func() {
		l.must("", "delete", "pods", "--namespace=heliostat", "--selector=app.kubernetes.io/name=kuberay-operator")
	}
	l.AwaitClusters()
	require.NotEmpty(l.T, stored(l.T))

	sweep()
	l.Eventually(func(t *assert.CollectT) {
		for _, secret := range stored(t) {
			assert.Contains(t, secret.Annotations, codestore.AnnotationUnusedSince, secret.Name)
		}
	})
	anHourAgo := codestore.AnnotationUnusedSince + "=" + time.Now().Add(-time.Hour).Format(time.RFC3339)
	l.must("", "annotate", "--overwrite", "secrets", "--selector="+codestore.Label, anHourAgo)

	sweep()
	l.Eventually(func(t *assert.CollectT) { assert.Empty(t, stored(t)) })
}
