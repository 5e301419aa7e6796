//go:build browser

package browser

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

func TestARunsPageTellsWhatHappened(t *testing.T) {
	r := newRecorded(t)
	tab := r.open(runPage(r.Failed))
	tab.Shows("The job failed: OutOfMemory", ".outcome")
	tab.Shows("Cure: Raise the memory limit", ".finding")
	tab.Lists("#timeline .of-pod .failed", "cpu-worker-t2w6d", "cpu-worker-t2w6d")
	tab.Shows("exit code 137", "#timeline")
	tab.Shows("Peak: 3.2 used of 4 held", "#resources")
	tab.Shows("train_shard", "#failed-tasks")
	tab.Shows("the node it was running on is dead", "#failed-tasks pre")
	tab.Shows("ray.exceptions.NodeDiedError", "#log")
	tab.Shows("The entrypoint exited with code 1.", "#events")
	tab.Shows("train-m4q9z-job", "#ray")
	tab.Shows("checkpoints/epoch-3.bin", "#output")
	tab.Shows("The 12 oldest events were left out.", "#cuts")
	assert.NotContains(t, tab.Text("#log"), "[36m")
	tab.Resize(1200, 1640)
	tab.Screenshot("history-run-top")
	tab.WholeScreenshot("history-run")

	tab.Press("Its last lines", "main")
	tab.Shows("Ray runtime started.", "#timeline")
	tab.Click("#objects summary")
	tab.Shows(`"image": "rayproject/ray:2.54.0"`, "#objects")
	tab.Press("Actors", "main")
	tab.Shows("The actor died because its node has died.", "#ray")
	tab.Press("Nodes", "main")
	tab.Reload()
	tab.Shows("missing too many heartbeats", "#ray")

	tab.PreferDark()
	tab.WholeScreenshot("history-run-dark")
	tab.UsePhoneScreen()
	tab.WholeScreenshot("history-run-narrow")
	assert.True(t, tab.fitsItsScreen())
}

func TestARunsChartsAreToScale(t *testing.T) {
	r := newRecorded(t)
	tab := r.open(runPage(r.Failed))
	tab.Shows("Attempt 2", "#timeline")

	// The run takes 41 minutes. Its attempts take 20 each, and each worker dies 40 seconds before the end of one.
	const percents = `return [...document.querySelectorAll(arguments[0])].map((node) => parseFloat(node.getAttribute(arguments[1])))`
	assert.InDeltaSlice(t, []float64{0, 51.22}, tab.Evaluate(percents, "#timeline rect.span", "x"), 0.01)
	assert.InDeltaSlice(t, []float64{48.78, 48.78}, tab.Evaluate(percents, "#timeline rect.span", "width"), 0.01)
	assert.InDeltaSlice(t, []float64{47.15, 98.37}, tab.Evaluate(percents, ".of-pod circle", "cx"), 0.01)

	// The first plot is of CPUs, of which 60% to 80% were used. Nothing was held between the attempts.
	const covers = `return document.querySelector(".plot " + arguments[0]).isPointInFill({x: arguments[1], y: arguments[2]})`
	assert.Equal(t, true, tab.Evaluate(covers, ".held", 25, 15))
	assert.Equal(t, false, tab.Evaluate(covers, ".used", 25, 15))
	assert.Equal(t, true, tab.Evaluate(covers, ".used", 25, 50))
	assert.Equal(t, false, tab.Evaluate(covers, ".held", 50, 95))
}

func TestALinkToARunOutlastsSigningIn(t *testing.T) {
	r := newRecorded(t)
	tab := r.open(runPage(r.Failed))
	tab.Choose("attempt", "1: Failed")
	tab.Shows("train-x7k2p-job", "#ray")
	tab.Choose("log-file", "raylet.out (train-x7k2p-cpu-worker-t2w6d, 41 B)")
	tab.Fill("#log-search", "CLUSTER id")
	tab.Lists("#log-matches mark", "cluster ID")

	colleague := r.browse(tab.Address())
	colleague.SignIn(r.user("bob"))
	colleague.Holds("#attempt", "1")
	colleague.Holds("#log-search", "CLUSTER id")
	colleague.Lists("#log mark", "cluster ID")

	colleague.Open(runPage(r.Failed) + "?attempt=7&file=x&at=-1")
	colleague.Shows("NodeDiedError", "#log")
	colleague.Open("#/history/" + r.Namespace + "/expired-0123abcd")
	colleague.Shows("There is no record of this run", "h2")
}

func TestThePageOfAClusterThatNeverStarted(t *testing.T) {
	r := newRecorded(t)
	tab := r.open(runPage(r.NeverStarted))
	tab.Shows("The cluster failed: ImagePull", ".outcome")
	tab.Shows("Cure: Check the image's name and tag.", ".finding")
	tab.Shows("ImagePullBackOff", "#timeline")
	tab.Shows("7 times", "#events")
	tab.Shows("never answered", "#logs")
	tab.WholeScreenshot("history-never-started")
}

func TestThePageOfARunUnderWay(t *testing.T) {
	r := newRecorded(t)
	run := r.newRun("young", time.Now())
	attempts := run.Attempts
	run.Attempts = nil
	run.Outcome = history.Running
	run.End = time.Time{}
	run.Closed = false
	r.past.Put(run)

	tab := r.open(runPage(run.Key))
	tab.Shows("still being recorded", ".outcome")
	run.Attempts = attempts
	r.past.Put(run)
	r.past.AddFile(run.Key, 1, history.File{Role: history.DriverLog, Name: "driver.log"}, "first words\n")
	tab.Press("Refresh", "main")
	tab.Shows("first words", "#log")

	tab.Press("Live page", "main")
	tab.Shows("There is no job of this name", "h2")
}

func TestOutputIsDownloadedByThoseWhoMay(t *testing.T) {
	r := newRecorded(t)
	tab := r.open(runPage(r.Succeeded))
	name, content := tab.Download("#output button")
	assert.Equal(t, "report.html", name)
	assert.Equal(t, fakehistory.SucceededOutput, string(content))
	tab.WholeScreenshot("history-succeeded")

	viewer := r.openWith(runPage(r.Succeeded), rbacv1.PolicyRule{
		APIGroups:     []string{""},
		Resources:     []string{"secrets"},
		ResourceNames: []string{historyapi.RecordsSecret},
		Verbs:         []string{"get"},
	})
	viewer.Shows("Wrote report.html", "#log")
	viewer.Click("#output button")
	viewer.Shows("you may not read the output files", "#output .error")
}

func TestWhatARunSaysStaysText(t *testing.T) {
	const markup = "<img src=x><b>bold</b>"
	r := newRecorded(t)
	run := r.newRun("marked", time.Now())
	run.Message = markup
	run.Entrypoint = markup
	run.Diagnosis = &doctor.Report{Findings: []doctor.Finding{{Problem: markup}}}
	run.Pods = []history.Pod{{Name: markup, Attempt: 1, Created: run.Start, Reason: markup}}
	run.Events = []history.Event{{Time: run.Start, Message: markup}}
	r.past.Put(run)
	fakehistory.PutItems(r.past, run.Key, 1, history.FailedTasks, history.Task{Name: markup, Error: markup})
	r.past.AddFile(run.Key, 1, history.File{Role: history.DriverLog, Name: markup}, markup)

	tab := r.open(runPage(run.Key) + "?search=<b>")
	for _, part := range []string{".outcome", ".finding", "#timeline", "#failed-tasks", "#log", "#log-matches", "#events"} {
		tab.Shows(markup, part)
	}
	assert.EqualValues(t, 0, tab.Evaluate(`return document.querySelectorAll("main img, main b").length`))
}

func TestALargeRunIsShownInParts(t *testing.T) {
	r := newRecorded(t)
	tab := r.open(runPage(r.addLargeRun()) + "?list=tasks")
	tab.Lists("#timeline .of-pod .failed", "gpu-worker-999")
	tab.Shows("1–5 of 1,000", "#failed-tasks")
	tab.Shows("1–10 of 10,000", "#ray")
	tab.WholeScreenshot("history-large")
	assert.Less(t, tab.Evaluate(`return document.querySelectorAll("main *").length`), 2000.0)

	tab.Fill("#ray input", "trial_9999")
	tab.Lists("#ray td:first-child", "trial_9999\n9999")
	tab.Fill("#failed-tasks input", "seed 9990")
	tab.Lists("#failed-tasks strong", "trial_9990")
	tab.Press("Show 200 of 992 more pods", "main")
	assert.Len(t, tab.Texts(".of-pod"), 208)

	tab.Fill("#log-filter", "worker-998")
	tab.Choose("log-file", "raylet.out (sweep-gpu-worker-998, 0 B)")
	tab.Shows("This log is empty.", "#logs")
	assert.Contains(t, tab.Address(), "file=999")
}
