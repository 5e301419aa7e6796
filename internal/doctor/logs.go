package doctor

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayerror"
)

const (
	linesShown    = 10
	maxLineLength = 400
	// linesRead reaches back past the native stack trace that follows an error of Ray's.
	linesRead    = 300
	maxBytesRead = 256 << 10

	previousRun = true
)

// LogsOf makes a Doctor's Log.
func LogsOf(pods coreclient.PodsGetter) func(context.Context, *corev1.Pod, string, bool) (string, error) {
	return func(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error) {
		options := &corev1.PodLogOptions{
			Container:  container,
			Previous:   previous,
			TailLines:  new(int64(linesRead)),
			LimitBytes: new(int64(maxBytesRead)),
		}
		text, err := pods.Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx).Raw()
		return string(text), err
	}
}

// unreadyLog reads the log of the worst container that has started and is not ready. If the container has been
// restarted, the log is that of the run that failed.
func (v *visit) unreadyLog(ctx context.Context, pod *corev1.Pod) (container, log string) {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, podstate.WorstFirst(pod)) {
		previous := status.State.Terminated == nil && status.LastTerminationState.Terminated != nil
		neverStarted := status.State.Waiting != nil && !previous
		if status.Ready || neverStarted {
			continue
		}

		text, err := v.Log(ctx, pod, status.Name, previous)
		if err != nil {
			v.markUnchecked("logs")
		}
		return status.Name, plain(text)
	}
	return "", ""
}

// plain makes text from outside fit to print.
func plain(text string) string { return rayerror.WithoutEnvVars(rayerror.Plain(text)) }

// lastLines gives the end of a log, without blank lines and fit to print.
func lastLines(text string) []string { return quote(rayerror.Lines(text)) }

// quote keeps as much of the end of some lines as a finding shows.
func quote(lines []string) []string {
	lines = slices.Clone(lines[max(len(lines)-linesShown, 0):])
	for i, line := range lines {
		lines[i] = clip.Text(line, maxLineLength)
	}
	return lines
}
