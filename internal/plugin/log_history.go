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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
)

const (
	// driverLogName is where `log` puts a job's log once its cluster has gone.
	driverLogName = "driver.log"
	// savedLogName is where it puts the end that the operator saved, beside a recorded log that may lack it.
	savedLogName = "driver.saved.log"
)

// logPlan is what `log` takes from one attempt. Its names are relative to the command's directory.
type logPlan struct {
	attempt history.Attempt
	files   []history.File
	// driver is nil unless a job's own log is among the files.
	driver *recordedLog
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
	r.sayFromHistory("the logs"+run.whichIfEarlier(plans[0].attempt), run)

	var failures []error
	for _, plan := range plans {
		failures = append(failures, into.addAllRecorded(ctx, run, plan.attempt, plan.files), into.addTexts(plan.lastLines))
		for _, name := range plan.printed {
			r.print("%s", filepath.Join(dir, name))
		}
	}
	if named, _ := parseTarget(name); named.kind == rayv1.KindRayJob && r.nodeType != rayv1.NodeTypeWorker {
		failures = append(failures, r.addSavedLog(ctx, run, plans, into, dir))
	}
	if len(cutsOf(run.Record)) > 0 {
		r.say("The record is not complete: `%s` says what it lacks.", oneLine(r.suggest(run.Namespace, "history", run.ID), maxProblem))
	}
	return true, errors.Join(failures...)
}

// addSavedLog writes the end that the operator saved, unless the history has all of that attempt's log.
func (r *logRequest) addSavedLog(ctx context.Context, run *pastRun, plans []logPlan, into *unpacker, dir string) error {
	job := &rayv1.RayJob{ObjectMeta: metav1.ObjectMeta{Namespace: run.Namespace, Name: run.Name, UID: run.UID}}
	saved, _ := r.savedTailOf(ctx, job)
	if saved == nil || saved.text == "" {
		return nil
	}
	name, isNeeded := placeOfSavedLog(run, plans, saved.cluster)
	if !isNeeded {
		return nil
	}

	path := filepath.Join(dir, name)
	r.say("The history may not have all of the driver's log, so %s has the last lines that the operator saved.", path)
	if saved.lacksEnd {
		r.say("Those may lack the log's end too.")
	}
	r.print("%s", path)
	return into.addTexts(map[string]string{name: saved.text})
}

// placeOfSavedLog is among the files of the attempt that ran on a cluster, and never that of a recorded log.
func placeOfSavedLog(run *pastRun, plans []logPlan, cluster string) (name string, isNeeded bool) {
	attempts := run.attemptsLatestFirst()
	own := slices.IndexFunc(attempts, func(attempt history.Attempt) bool { return attempt.Cluster == cluster })
	if own < 0 {
		return savedLogName, true
	}
	prefix := prefixOf(run, attempts[own])
	for _, plan := range plans {
		if plan.attempt.Number == attempts[own].Number && plan.driver != nil {
			return prefix + savedLogName, plan.driver.mayLackEnd()
		}
	}
	return prefix + driverLogName, true
}

// prefixOf is attempt-N, except for the latest attempt and for that of a cluster that the user named.
func prefixOf(run *pastRun, attempt history.Attempt) string {
	isNamed := run.named != run.Name && run.named == attempt.Cluster && run.attemptsLatestFirst()[0].Number == attempt.Number
	if isNamed || attempt.Number == run.AttemptCount {
		return ""
	}
	return fmt.Sprintf("attempt-%d/", attempt.Number)
}

// planDownload has a plan for each attempt that has logs, with the latest first.
func (r *logRequest) planDownload(ctx context.Context, run *pastRun) ([]logPlan, error) {
	var plans []logPlan
	for _, attempt := range run.attemptsLatestFirst() {
		plan, err := r.planAttempt(ctx, run, attempt, prefixOf(run, attempt))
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
		plan.driver = &recordedLog{run: run, attempt: attempt, file: driver}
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
