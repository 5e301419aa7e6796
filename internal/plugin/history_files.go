package plugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
)

// recordedMode is that of every recorded file, since Ray does not tell a file's own.
const recordedMode = 0o644

// isPlainName reports whether a recorded name leads only downwards, on any system, and can be printed.
func isPlainName(name string) bool {
	isOdd := func(r rune) bool { return r == '\\' || commandsTerminal(r) }
	return name != "." && fs.ValidPath(name) && filepath.IsLocal(name) && !strings.ContainsFunc(name, isOdd)
}

// admits warns of a file that cannot be written under a name.
func (u *unpacker) admits(name string) bool {
	switch {
	case !isPlainName(name):
		u.say("Warning: %+.200q is left out, because it is not a safe name for a file", name)
	case u.written[name]:
		u.say("Warning: a second file named %q is left out", name)
	default:
		return true
	}
	return false
}

// addRecorded downloads a file of the history, whose name the user's code has chosen.
func (u *unpacker) addRecorded(ctx context.Context, run *pastRun, attempt history.Attempt, file history.File, name string) error {
	if !u.admits(name) {
		return nil
	}
	contents, err := u.history.Open(ctx, run.Key, attempt.Number, file, historyclient.Part{})
	if err != nil {
		return fmt.Errorf("reading %s from the history: %w", name, err)
	}
	defer contents.Close()
	if err := saveWhole(u.root, name, recordedMode, contents); err != nil {
		return fmt.Errorf("saving %s: %w", name, err)
	}
	u.written[name] = true
	u.bytes += file.Size
	return nil
}

// addAllRecorded downloads files under their own names. It goes on past one that fails, while the history answers.
func (u *unpacker) addAllRecorded(ctx context.Context, run *pastRun, attempt history.Attempt, files []history.File) error {
	var failures []error
	for _, file := range files {
		err := u.addRecorded(ctx, run, attempt, file, file.Name)
		failures = append(failures, err)
		if err != nil && !isOfOneFile(err) {
			break
		}
	}
	return errors.Join(failures...)
}

func isOfOneFile(err error) bool {
	_, ofPath := errors.AsType[*fs.PathError](err)
	_, ofRename := errors.AsType[*os.LinkError](err)
	return ofPath || ofRename || errors.Is(err, historyclient.ErrNotFound)
}

func withRole(files []history.File, roles ...history.FileRole) []history.File {
	return slices.DeleteFunc(slices.Clone(files), func(file history.File) bool { return !slices.Contains(roles, file.Role) })
}

// warnOfCuts tells what an attempt lacks of something, such as its output.
func (a *app) warnOfCuts(attempt history.Attempt, what string) {
	if attempt.Ray == nil {
		return
	}
	for _, cut := range attempt.Ray.Cuts {
		if cut.What == what {
			a.say("Warning: %s", oneLine(cut.Why, maxProblem))
		}
	}
}

// podsOfAttempt goes by name. It reads the nodes too, since a job on a shared cluster has no Ray pods in its own record.
func (a *app) podsOfAttempt(ctx context.Context, run *pastRun, attempt history.Attempt) (map[string]history.Pod, error) {
	nodes, err := itemsOf[history.Node](ctx, a, run, attempt, history.Nodes, 0)
	pods := map[string]history.Pod{}
	for _, node := range nodes.Items {
		pod := history.Pod{Name: node.Pod, Role: rayv1.NodeTypeWorker}
		if node.Head {
			pod.Role = rayv1.NodeTypeHead
		}
		pods[pod.Name] = pod
	}
	for _, pod := range run.Pods {
		pods[pod.Name] = pod
	}
	return pods, err
}
