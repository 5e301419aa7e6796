// Package scripts tests the Python that the operator embeds in pods.
package scripts

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// patience only keeps a script that hangs from hanging the tests.
const patience = 2 * time.Minute

func needPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
}

// process is a container's command, run on this machine.
type process struct {
	t       *testing.T
	command *exec.Cmd
	// files stands for the container's /dev and its mounted secrets.
	files string

	stdout  *bufio.Reader
	printed strings.Builder
	stderr  strings.Builder
}

// ending is what a process has left behind.
type ending struct {
	code               int
	stdout             string
	stderr             string
	terminationMessage string
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand does what the kubelet does to a container's arguments and variables.
func expand(text string, variables map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		if value, ok := variables[found[2:len(found)-1]]; ok {
			return value
		}
		return found
	})
}

// startContainer plays the kubelet. Every Secret holds the given token, and so does the service account.
func startContainer(t *testing.T, container corev1.Container, token string) *process {
	needPython(t)
	p := &process{t: t, files: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(p.files, "token"), []byte(token), 0o600))
	site, err := filepath.Abs("testdata/site")
	require.NoError(t, err)

	variables := map[string]string{
		"PATH":                    os.Getenv("PATH"),
		"PYTHONPATH":              site,
		"PYTHONDONTWRITEBYTECODE": "1",
		"CONTAINER_FILES":         p.files,
	}
	for _, variable := range container.Env {
		variables[variable.Name] = expand(variable.Value, variables)
		if variable.ValueFrom != nil {
			variables[variable.Name] = token
		}
	}
	var words []string
	for _, word := range slices.Concat(container.Command, container.Args) {
		words = append(words, expand(word, variables))
	}

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	p.command = exec.CommandContext(ctx, words[0], words[1:]...)
	for name, value := range variables {
		p.command.Env = append(p.command.Env, name+"="+value)
	}
	p.command.Stderr = &p.stderr
	stdout, err := p.command.StdoutPipe()
	require.NoError(t, err)
	p.stdout = bufio.NewReader(io.TeeReader(stdout, &p.printed))
	require.NoError(t, p.command.Start())
	return p
}

// awaitLine reads the output up to a line that is exactly the given one.
func (p *process) awaitLine(want string) {
	p.t.Helper()
	for {
		line, err := p.stdout.ReadString('\n')
		require.NoError(p.t, err, "the output ended without %q", want)
		if line == want+"\n" {
			return
		}
	}
}

func (p *process) awaitEnd() ending {
	_, _ = io.Copy(io.Discard, p.stdout)
	_ = p.command.Wait()
	message, _ := os.ReadFile(filepath.Join(p.files, "termination-log"))
	return ending{
		code:               p.command.ProcessState.ExitCode(),
		stdout:             p.printed.String(),
		stderr:             p.stderr.String(),
		terminationMessage: string(message),
	}
}
