package doctor

import (
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/podstate"
)

const (
	linesShown    = 10
	maxLineLength = 400
	linesRead     = 4 * linesShown
	maxBytesRead  = 256 << 10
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

// controls matches escape sequences and control characters, other than tabs and line breaks.
var controls = regexp.MustCompile("\x1b\\[[0-9;?]*[a-zA-Z]|[\x00-\x08\x0b-\x1f\x7f\u0080-\u009f]")

// plain removes whatever could repaint a terminal.
func plain(text string) string {
	// Invalid bytes go first: two of them could join into a control character once what is between them is removed.
	return controls.ReplaceAllString(strings.ToValidUTF8(text, "\ufffd"), "")
}

// lastLines gives the end of a log, without blank lines and fit to print.
func lastLines(text string) []string {
	lines := strings.Split(plain(text), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	lines = lines[max(len(lines)-linesShown, 0):]
	for i, line := range lines {
		lines[i] = clip.Text(line, maxLineLength)
	}
	return lines
}
