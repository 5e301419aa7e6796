package plugin

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/heliostat/heliostat/internal/podstate"
)

// archiveRayLogs runs in a pod. It accepts tar's exit code 1, which means that a log grew while it was read.
const archiveRayLogs = `cd "${RAY_TMPDIR:-/tmp}/ray/session_latest/logs" 2>/dev/null || exit 0; tar -cf - . || [ $? = 1 ]`

// download saves one pod's logs. It writes through a root, so that no name in the pod's archive can reach outside dir.
func (r *logRequest) download(ctx context.Context, pod *corev1.Pod, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	var failures []error
	var rayRuns bool
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		stem := status.Name
		if status.Name == podstate.RayContainer(pod).Name {
			stem = "stdout"
			rayRuns = status.State.Running != nil
		}
		if status.State.Waiting == nil {
			current := &corev1.PodLogOptions{Container: status.Name}
			failures = append(failures, r.saveOutput(ctx, pod, current, root, stem+".log"))
		}
		if status.LastTerminationState.Terminated != nil {
			previous := &corev1.PodLogOptions{Container: status.Name, Previous: true}
			failures = append(failures, r.saveOutput(ctx, pod, previous, root, stem+".previous.log"))
		}
	}
	if rayRuns && !r.outputOnly {
		failures = append(failures, r.saveRayLogs(ctx, pod, root))
	}
	return errors.Join(failures...)
}

func (a *app) saveOutput(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions, root *os.Root, name string) error {
	stream, err := a.core.Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	return save(root, name, stream)
}

func (a *app) saveRayLogs(ctx context.Context, pod *corev1.Pod, root *os.Root) error {
	executor, err := a.shellIn(pod, archiveRayLogs)
	if err != nil {
		return err
	}

	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: writer})
		_ = writer.CloseWithError(err)
	}()
	return unpack(reader, root)
}

// shellIn prepares to run a script in a pod's Ray container.
func (a *app) shellIn(pod *corev1.Pod, script string) (remotecommand.Executor, error) {
	options := &corev1.PodExecOptions{
		Container: podstate.RayContainer(pod).Name,
		Command:   []string{"sh", "-c", script},
		Stdout:    true,
	}
	address := a.podRequest(pod, "exec").VersionedParams(options, clientscheme.ParameterCodec).URL()

	overWebSocket, err := remotecommand.NewWebSocketExecutor(a.connection, http.MethodGet, address.String())
	if err != nil {
		return nil, err
	}
	overSPDY, err := remotecommand.NewSPDYExecutor(a.connection, http.MethodPost, address)
	if err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(overWebSocket, overSPDY, lacksWebSockets)
}

// unpack saves the regular files of a tar archive.
func unpack(archive io.Reader, root *os.Root) error {
	files := tar.NewReader(archive)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if err := save(root, header.Name, files); err != nil {
			return err
		}
	}
}

func save(root *os.Root, name string, contents io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close())
}
