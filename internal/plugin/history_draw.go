package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/plural"
)

const (
	attemptsShown = 10
	podsShown     = 5
	// quotedLines is how many last lines of a pod or of a task's error are shown.
	quotedLines = 8
)

// drawRun leads with what the user came for: how it ended, and why.
func (a *app) drawRun(report runReport) {
	run := report.Record
	a.print("%s: %s", oneLine(target{kind: run.Kind, name: run.Name}.String(), maxName), outcomeWithCause(run.Outcome, run.Cause))
	a.drawMessage("  ", run.Message)
	a.drawFacts(run)
	a.drawAttempts(run.Attempts)
	a.drawDeadPods(run.Pods)
	a.drawFailedTasks(report.FailedTasks, run.AttemptCount)
	a.drawCuts(run)
	a.drawLogEnd(report)
}

func outcomeWithCause(outcome history.Outcome, cause string) string {
	if cause == "" || cause == string(outcome) {
		return oneLine(string(outcome), maxCell)
	}
	return oneLine(fmt.Sprintf("%s (%s)", outcome, cause), maxCell)
}

func (a *app) drawMessage(indent, message string) {
	if message != "" {
		a.print("%s%s", indent, oneLine(message, maxProblem))
	}
}

// drawQuoted marks each line, so that none can pass for the command's own.
func (a *app) drawQuoted(indent, text string, count int) {
	for line := range strings.Lines(lastLines(strings.TrimRight(harmless(text), "\n"), count)) {
		a.print("%s| %s", indent, clip.Text(strings.TrimSuffix(line, "\n"), maxProblem))
	}
}

func (a *app) drawFacts(run *history.Record) {
	fact := func(label, value string) {
		if value != "" {
			a.print("%-12s%s", label+":", oneLine(value, maxProblem))
		}
	}

	a.print("")
	fact("ID", run.ID)
	fact("Owner", run.Owner)
	if run.Parent != nil {
		fact("Made by", target{kind: run.Parent.Kind, name: run.Parent.Name}.String())
	}
	fact("Pool", run.Pool)
	fact("Entrypoint", run.Entrypoint)
	fact("Started", localTime(run.Start))
	if !run.End.IsZero() {
		fact("Ended", localTime(run.End)+", after "+timeTaken(run.Start, run.End))
	}
	fact("Deleted", localTime(run.Deleted))
	if held := run.ResourceSeconds; held != nil {
		hours := func(seconds float64) string { return decimal(seconds / time.Hour.Seconds()) }
		fact("Held", fmt.Sprintf("%s CPU-hours, %s GPU-hours, %s GiB-hours", hours(held.CPU), hours(held.GPU), hours(held.MemoryGiB)))
	}
	if run.Diagnosis != nil && len(run.Diagnosis.Findings) > 0 {
		fact("Cure", run.Diagnosis.Findings[0].Cure)
	}
}

func localTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(time.DateTime + " MST")
}

func (a *app) drawAttempts(attempts []history.Attempt) {
	if len(attempts) == 0 {
		return
	}
	shown := attempts[max(len(attempts)-attemptsShown, 0):]
	a.print("\nAttempts%s:", latestOf(len(shown), len(attempts)))

	for _, attempt := range shown {
		words := []string{outcomeWithCause(attempt.Outcome, attempt.Cause)}
		if attempt.ExitCode != nil {
			words = append(words, fmt.Sprint("exit code ", *attempt.ExitCode))
		}
		words = append(words, timeTaken(attempt.Start, attempt.End)+" from "+localTime(attempt.Start))
		if attempt.Cluster != "" {
			words = append(words, "on cluster "+oneLine(attempt.Cluster, maxName))
		}
		a.print("  %d. %s", attempt.Number, strings.Join(words, ", "))
		if len(attempts) > 1 {
			a.drawMessage("     ", attempt.Message)
		}
	}
}

// latestOf is empty if all are shown.
func latestOf(shown, total int) string {
	if shown >= total {
		return ""
	}
	return fmt.Sprintf(" (the latest %d of %d)", shown, total)
}

func (a *app) drawDeadPods(pods []history.Pod) {
	dead := slices.DeleteFunc(slices.Clone(pods), func(pod history.Pod) bool { return pod.Reason == "" && len(pod.Deaths) == 0 })
	if len(dead) == 0 {
		return
	}
	slices.SortStableFunc(dead, func(a, b history.Pod) int { return failedAt(a).Compare(failedAt(b)) })
	shown := dead[max(len(dead)-podsShown, 0):]
	a.print("\nPods that died or never started%s:", latestOf(len(shown), len(dead)))
	for _, pod := range shown {
		a.drawDeadPod(pod)
	}
}

func failedAt(pod history.Pod) time.Time {
	if len(pod.Deaths) > 0 {
		return pod.Deaths[len(pod.Deaths)-1].Time
	}
	return cmp.Or(pod.End, pod.Created)
}

func (a *app) drawDeadPod(pod history.Pod) {
	heading := fmt.Sprintf("%s (%s, attempt %d)", pod.Name, pod.Role, pod.Attempt)
	if pod.Node != "" {
		heading += " on node " + pod.Node
	}
	if pod.Reason != "" {
		heading += ": " + pod.Reason
	}
	a.drawMessage("  ", heading)
	a.drawMessage("    ", pod.Message)
	if len(pod.Deaths) == 0 {
		return
	}

	death := pod.Deaths[len(pod.Deaths)-1]
	ending := fmt.Sprintf("Container %s: %s, exit code %d, at %s", death.Container, death.Reason, death.ExitCode, localTime(death.Time))
	if len(pod.Deaths) > 1 {
		ending += ", after " + plural.Count(len(pod.Deaths)-1, "earlier death")
	}
	a.drawMessage("    ", ending)
	a.drawQuoted("    ", strings.Join(death.LastLines, "\n"), quotedLines)
}

// drawFailedTasks quotes an error once, however many tasks in a row have it.
func (a *app) drawFailedTasks(tasks *failedTasks, attempts int) {
	if tasks == nil {
		return
	}
	a.print("\nFailed tasks%s%s:", ofAttempt(tasks.Attempt, attempts), latestOf(len(tasks.Items), tasks.Total))

	var quoted string
	for _, task := range tasks.Items {
		heading := task.Name + ": " + cmp.Or(task.ErrorType, task.State)
		if task.Try > 0 {
			heading += fmt.Sprint(", retry ", task.Try)
		}
		if task.Pod != "" {
			heading += ", on pod " + task.Pod
		}
		a.drawMessage("  ", heading)
		if task.Error != quoted {
			a.drawQuoted("    ", withoutMiddle(task.Error), quotedLines)
		}
		quoted = task.Error
	}
}

// withoutMiddle keeps both ends of an error. Ray's own lead with their cause, and a traceback ends with it.
func withoutMiddle(text string) string {
	const firstLines = 2
	lines := strings.Split(strings.TrimSpace(harmless(text)), "\n")
	if len(lines) > quotedLines {
		lastStart := len(lines) - (quotedLines - firstLines - 1)
		lines = slices.Replace(lines, firstLines, lastStart, "...")
	}
	return strings.Join(lines, "\n")
}

// ofAttempt is empty for a run's only attempt.
func ofAttempt(number, attempts int) string {
	if attempts <= 1 {
		return ""
	}
	return fmt.Sprint(" of attempt ", number)
}

func (a *app) drawCuts(run *history.Record) {
	cuts := cutsOf(run)
	if len(cuts) == 0 {
		return
	}
	a.print("\nWhat the record lacks:")
	for _, cut := range cuts {
		a.drawMessage("  ", cut.What+": "+cut.Why)
	}
}

// cutsOf has the run's own cuts, and those of its attempts.
func cutsOf(run *history.Record) []history.Cut {
	cuts := slices.Clone(run.Cuts)
	for _, attempt := range run.Attempts {
		if attempt.Ray == nil {
			continue
		}
		for _, cut := range attempt.Ray.Cuts {
			cut.What += ofAttempt(attempt.Number, run.AttemptCount)
			cuts = append(cuts, cut)
		}
	}
	return cuts
}

func (a *app) drawLogEnd(report runReport) {
	end := report.LogEnd
	if end == nil {
		a.print("\nNo driver's log was recorded.")
		return
	}

	attempts := report.AttemptCount
	if report.Kind != rayv1.KindRayJob {
		a.print("\nThe end of the log of Ray's job %s:", oneLine(end.Submission, maxName))
		a.drawQuoted("  ", strings.Join(end.Lines, "\n"), logLinesShown)
		a.print("\nDownload all logs: %s", a.suggest(report.Namespace, "log", report.ID))
		return
	}

	a.print("\nThe end of the driver's log%s:", ofAttempt(end.Attempt, attempts))
	a.drawQuoted("  ", strings.Join(end.Lines, "\n"), logLinesShown)
	arguments := []string{report.ID}
	if attempts > 1 {
		arguments = append(arguments, "--attempt", strconv.Itoa(end.Attempt))
	}
	a.print("\nPrint all of it: %s", a.suggest(report.Namespace, "job logs", arguments...))
}
