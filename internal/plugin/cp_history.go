package plugin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// inRayLogs matches a path in Ray's directory of logs, which is all that the history has of a pod's files.
var inRayLogs = regexp.MustCompile(`^/(?:[^/]+/)*?session_([^/]+)/logs(?:/(.*))?$`)

// copyFromHistory is for a source whose pod is gone. Without a record, it returns gone.
func (r *copyRequest) copyFromHistory(ctx context.Context, from place, destination string, gone error) error {
	run := r.recallArgument(ctx, from.target)
	if run == nil {
		return gone
	}
	match := inRayLogs.FindStringSubmatch(path.Clean(from.path))
	if match == nil {
		const format = "%w. The history has only what was in Ray's directory of logs, as /tmp/ray/session_latest/logs: " +
			"download that with `kubectl ray log`, and a job's output with `kubectl ray job output`"
		return fmt.Errorf(format, gone)
	}
	session := "session_" + match[1]
	source := match[2]

	attempt, files, err := r.recordedFiles(ctx, run, session)
	if err != nil {
		return fmt.Errorf("listing the files of %s: %w", run, err)
	}
	files = filesAt(files, source)
	if len(files) == 0 {
		return fmt.Errorf("%w. Nor does the history have %s of that pod, in %s", gone, from.path, run)
	}

	if endsWithSeparator(destination) || isDirectory(destination) {
		destination = filepath.Join(destination, nameOfCopy(from.path))
	}
	r.sayFromHistory(from.path+run.whichIfEarlier(attempt), run)
	defer r.warnOfMissingParts(attempt, files)
	if files[0].Name == "" && source != "" {
		return r.copyRecordedFile(ctx, run, attempt, files[0], destination)
	}
	into, err := r.unpackerFor(destination)
	if err != nil {
		return err
	}
	defer into.close()
	return into.addAllRecorded(ctx, run, attempt, files)
}

// recordedFiles gives the chosen pod's files from the latest attempt that has any. Their names are relative to Ray's logs.
func (r *copyRequest) recordedFiles(ctx context.Context, run *pastRun, session string) (history.Attempt, []history.File, error) {
	for _, attempt := range run.attemptsLatestFirst() {
		if session != "session_latest" && (attempt.Ray == nil || attempt.Ray.Session != session) {
			continue
		}
		files, filesErr := r.filesOf(ctx, run, attempt)
		pods, podsErr := r.podsOfAttempt(ctx, run, attempt)
		if err := cmp.Or(filesErr, podsErr); err != nil {
			return attempt, nil, err
		}

		chosen := slices.IndexFunc(files, func(file history.File) bool { return r.choice.matchesRecorded(pods[file.Pod]) })
		if chosen < 0 {
			continue
		}
		pod := files[chosen].Pod
		files = slices.DeleteFunc(files, func(file history.File) bool { return file.Pod != pod })
		for i, file := range files {
			if file.Role == history.Output {
				files[i].Name = rayspec.OutputsInLogs + "/" + string(run.UID) + "/" + file.Name
			}
		}
		return attempt, files, nil
	}
	return history.Attempt{}, nil, nil
}

func (c podChoice) matchesRecorded(pod history.Pod) bool {
	if c.worker == "" {
		return pod.Role == rayv1.NodeTypeHead
	}
	return pod.Name == c.worker || pod.Group == c.worker
}

// filesAt gives the files below a directory, named relative to it, or else the one file of that name, without a name.
func filesAt(files []history.File, source string) []history.File {
	if source == "" {
		return files
	}
	var below []history.File
	for _, file := range files {
		if file.Name == source {
			file.Name = ""
			return []history.File{file}
		}
		if name, isBelow := strings.CutPrefix(file.Name, source+"/"); isBelow && name != "" {
			file.Name = name
			below = append(below, file)
		}
	}
	return below
}

func (r *copyRequest) copyRecordedFile(ctx context.Context, run *pastRun, attempt history.Attempt, file history.File, to string) error {
	contents, err := r.history.Open(ctx, run.Key, attempt.Number, file, historyclient.Part{})
	if err != nil {
		return err
	}
	defer contents.Close()
	return saveAs(to, recordedMode, contents)
}

func (r *copyRequest) warnOfMissingParts(attempt history.Attempt, files []history.File) {
	if slices.ContainsFunc(files, func(file history.File) bool { return file.Omitted > 0 }) {
		r.say("Warning: parts of a log were not recorded. A line marks each gap.")
	}
	if len(withRole(files, history.Output)) > 0 {
		r.warnOfCuts(attempt, outputCut)
	}
}
