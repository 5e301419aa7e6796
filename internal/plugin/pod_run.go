package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/podstate"
)

// complaintEnds is how much is kept of each end of a script's standard error.
const complaintEnds = 1 << 10

// podContainer is where a command runs.
type podContainer struct {
	pod  *corev1.Pod
	name string
}

func rayContainerOf(pod *corev1.Pod) podContainer {
	return podContainer{pod: pod, name: podstate.RayContainer(pod).Name}
}

// podRunner runs a command in a container. An exit code other than 0 is an exec.CodeExitError.
type podRunner func(ctx context.Context, in podContainer, command []string, streams remotecommand.StreamOptions) error

func (a *app) runThroughKubernetes(ctx context.Context, in podContainer, command []string, streams remotecommand.StreamOptions) error {
	options := &corev1.PodExecOptions{
		Container: in.name,
		Command:   command,
		Stdin:     streams.Stdin != nil,
		Stdout:    streams.Stdout != nil,
		Stderr:    streams.Stderr != nil,
		TTY:       streams.Tty,
	}
	address := a.podRequest(in.pod, "exec").VersionedParams(options, clientscheme.ParameterCodec).URL()

	overWebSocket, err := remotecommand.NewWebSocketExecutor(a.connection, http.MethodGet, address.String())
	if err != nil {
		return err
	}
	overSPDY, err := remotecommand.NewSPDYExecutor(a.connection, http.MethodPost, address)
	if err != nil {
		return err
	}
	executor, err := remotecommand.NewFallbackExecutor(overWebSocket, overSPDY, lacksWebSockets)
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, streams)
}

// podScript is a shell script of the plugin's own. Users' text reaches it only as arguments, and so stays text.
type podScript struct {
	text      string
	arguments []string
	stdin     io.Reader
	stdout    io.Writer
}

// runScript quotes the script's standard error in its own error, or else passes it on as a warning.
func (a *app) runScript(ctx context.Context, in podContainer, script podScript) error {
	stderr := &clip.Ends{Start: complaintEnds, End: complaintEnds}
	command := append([]string{"sh", "-c", script.text, "sh"}, script.arguments...)
	err := a.runInPod(ctx, in, command, remotecommand.StreamOptions{Stdin: script.stdin, Stdout: script.stdout, Stderr: stderr})
	// A call that was cut short may still be writing to stderr.
	if _, exited := errors.AsType[exec.CodeExitError](err); err != nil && !exited {
		return err
	}

	complaint := strings.TrimSpace(stderr.String())
	if complaint == "" {
		return err
	}
	if err != nil {
		return fmt.Errorf("%s (%w)", complaint, err)
	}
	a.say("Warning: pod %s: %s", in.pod.Name, complaint)
	return nil
}

// readScript gives a script's standard output to a function. It succeeds only if the script does too, so an archive
// that was cut short is never taken for a whole one.
func (a *app) readScript(ctx context.Context, in podContainer, script podScript, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	output, writer := io.Pipe()
	defer output.Close()
	script.stdout = writer
	go func() { _ = writer.CloseWithError(a.runScript(ctx, in, script)) }()

	if err := read(output); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, output)
	return err
}
