package plugin

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// archiveRayLogs runs in a pod. It accepts tar's exit code 1, which means that a log grew while it was read.
const archiveRayLogs = `cd "${RAY_TMPDIR:-/tmp}/ray/session_latest/logs" 2>/dev/null || exit 0
tar -cf - --exclude=./` + rayspec.OutputsInLogs + ` . 2>/dev/null || [ $? = 1 ]`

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
	read := func(archive io.Reader) error { return unpack(archive, root) }
	return a.readScript(ctx, rayContainerOf(pod), podScript{text: archiveRayLogs}, read)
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
