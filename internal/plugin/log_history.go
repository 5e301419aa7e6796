package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
)

// driverLogName is where `log` puts a job's log once its cluster has gone.
const driverLogName = "driver.log"

// logPlan is what `log` takes from one attempt. Its names are relative to the command's directory.
type logPlan struct {
	attempt history.Attempt
	files   []history.File
	// lastLines has what each dead container printed last.
	lastLines map[string]string
	// printed has the paths that the command prints.
	printed []string
}

// downloadRecorded reports whether the history has any log of a target. The default for its directory is given.
func (r *logRequest) downloadRecorded(ctx context.Context, name, defaultDir string) (bool, error) {
	run := r.recallArgument(ctx, name)
	if run == nil {
		return false, nil
	}
	plans, err := r.planDownload(ctx, run)
	if err != nil {
		r.sayUnreadable(err)
		return false, nil
	}
	if len(plans) == 0 {
		return false, nil
	}

	dir := cmp.Or(r.dir, defaultDir)
	into, err := r.unpackerFor(dir)
	if err != nil {
		return true, err
	}
	defer into.close()
	r.sayFromHistory("the logs", run)

	var failures []error
	for _, plan := range plans {
		failures = append(failures, into.addAllRecorded(ctx, run, plan.attempt, plan.files), into.addTexts(plan.lastLines))
		for _, name := range plan.printed {
			r.print("%s", filepath.Join(dir, name))
		}
	}
	if len(cutsOf(run.Record)) > 0 {
		r.say("The record is not complete: `%s` says what it lacks.", oneLine(r.suggest(run.Namespace, "history", run.ID), maxProblem))
	}
	return true, errors.Join(failures...)
}

// planDownload puts the latest attempt that has logs where a live cluster's go, and earlier ones in attempt-N.
func (r *logRequest) planDownload(ctx context.Context, run *pastRun) ([]logPlan, error) {
	var plans []logPlan
	for _, attempt := range run.attemptsLatestFirst() {
		prefix := ""
		if len(plans) > 0 {
			prefix = fmt.Sprintf("attempt-%d/", attempt.Number)
		}
		plan, err := r.planAttempt(ctx, run, attempt, prefix)
		if err != nil {
			return nil, err
		}
		if len(plan.files)+len(plan.lastLines) > 0 {
			plans = append(plans, plan)
		}
	}
	return plans, nil
}

// planAttempt joins names without cleaning them, so that one with ".." is refused and does not replace another file.
func (r *logRequest) planAttempt(ctx context.Context, run *pastRun, attempt history.Attempt, prefix string) (logPlan, error) {
	files, filesErr := r.filesOf(ctx, run, attempt)
	pods, podsErr := r.podsOfAttempt(ctx, run, attempt)
	if err := cmp.Or(filesErr, podsErr); err != nil {
		return logPlan{}, err
	}
	plan := logPlan{attempt: attempt, lastLines: map[string]string{}}
	isWanted := func(pod string) bool { return r.nodeType == "" || pods[pod].Role == r.nodeType }
	printed := map[string]bool{}

	if driver, found := driverLogAmong(files, attempt); found && run.Kind == rayv1.KindRayJob && isWanted(driver.Pod) {
		driver.Name = prefix + driverLogName
		plan.files = append(plan.files, driver)
		printed[driver.Name] = true
		files = slices.DeleteFunc(files, func(file history.File) bool { return file.Number == driver.Number })
	}
	for _, file := range withRole(files, history.DriverLog, history.WorkerLog, history.SystemLog) {
		if isWanted(file.Pod) {
			dir := prefix + cmp.Or(file.Pod, "unknown-pod")
			file.Name = dir + "/" + file.Name
			plan.files = append(plan.files, file)
			printed[dir] = true
		}
	}
	for _, pod := range run.Pods {
		for _, death := range pod.Deaths {
			if pod.Attempt == attempt.Number && isWanted(pod.Name) && len(death.LastLines) > 0 {
				plan.lastLines[prefix+pod.Name+"/"+death.Container+".last-lines.log"] = strings.Join(death.LastLines, "\n") + "\n"
				printed[prefix+pod.Name] = true
			}
		}
	}

	plan.printed = slices.DeleteFunc(slices.Sorted(maps.Keys(printed)), func(name string) bool { return !isPlainName(name) })
	return plan, nil
}

func (u *unpacker) addTexts(texts map[string]string) error {
	var failures []error
	for name, text := range texts {
		if u.admits(name) {
			failures = append(failures, saveWhole(u.root, name, recordedMode, strings.NewReader(text)))
		}
	}
	return errors.Join(failures...)
}
