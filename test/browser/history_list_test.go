//go:build browser

package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestHistoryKeepsItsFiltersInTheAddress(t *testing.T) {
	r := newRecorded(t)
	tab := r.open("#/rayjobs")
	tab.Press("History", "nav")
	tab.Lists(listedNames, "train", "report-29012345", "notebook")
	tab.Screenshot("history-list")

	tab.Choose("outcome", "Failed")
	tab.Lists(listedNames, "train", "notebook")
	tab.Fill("#search", "outofmemory")
	tab.Lists(listedNames, "train")

	tab.Press("train", "tbody")
	tab.Shows("Timeline", "h2")
	tab.Back()
	tab.Lists(listedNames, "train")
	tab.Reload()
	tab.Lists(listedNames, "train")
	tab.Holds("#search", "outofmemory")
	tab.Holds("#outcome", "Failed")

	tab.Fill("#search", "")
	tab.Choose("kind", "Cluster")
	tab.Lists(listedNames, "notebook")
	tab.Choose("period", "Last hour")
	tab.Shows("No run matches", "main")

	tab.Open("#/history?owner=bob&outcome=nonsense&period=constructor&page=-3")
	tab.Lists(listedNames, "report-29012345")
	tab.Choose("owner", "Anyone")
	tab.Lists(listedNames, "train", "report-29012345", "notebook")

	tab.PreferDark()
	tab.UsePhoneScreen()
	tab.Screenshot("history-list-narrow")
	assert.True(t, tab.fitsItsScreen())
}

func TestHistoryIsListedInPages(t *testing.T) {
	r := newRecorded(t)
	for i := range 49 {
		r.past.Put(r.newRun(fmt.Sprint("etl-", i), time.Now().Add(-time.Hour)))
	}

	tab := r.open("#/history")
	tab.Shows("1–50 of 52", ".pager")
	tab.Press("Next", "main")
	tab.Lists(listedNames, "train", "report-29012345")
	tab.Reload()
	tab.Shows("51–52 of 52", ".pager")

	tab.Fill("#search", "notebook")
	tab.Lists(listedNames, "notebook")
	assert.NotContains(t, tab.Address(), "page=")

	tab.Open("#/history?page=9")
	tab.Press("Go to the first page", "main")
	tab.Shows("1–50 of 52", ".pager")
}

func TestObjectsLeadToTheirHistory(t *testing.T) {
	r := newRecorded(t)
	job := fixture.Job(rayv1.HTTPMode, "python train.py")
	job.Name = "train"
	r.put(job)

	tab := r.open(r.page("rayjobs", "train"))
	tab.Shows("Summary", "h2")
	tab.Screenshot("history-link")
	tab.Press("Its history", "main")
	tab.Lists(listedNames, "train")

	for plural, gone := range map[string]struct{ name, run string }{
		"raycronjobs": {name: "report", run: "report-29012345"},
		"rayclusters": {name: "train-x7k2p", run: "train"},
	} {
		tab.Open(r.page(plural, gone.name))
		tab.Press("Look for it in History", "main")
		tab.Lists(listedNames, gone.run)
	}
	tab.Press("Show all", "main")
	tab.Lists(listedNames, "train", "report-29012345", "notebook")
}

func TestHistorySaysThatItIsOff(t *testing.T) {
	c := newConsole(t)
	tab := c.open("#/history")
	tab.Shows("History is off", "h2")
	tab.Shows("history.enabled=true", "main")
	tab.Screenshot("history-off")
}

func TestHistorySaysThatItIsDown(t *testing.T) {
	r := newRecorded(t)
	r.isDown.Store(true)
	tab := r.open("#/history")
	tab.Shows("History is not answering", "h2")
	tab.Open(runPage(r.Failed))
	tab.Shows(r.Namespace, ".crumbs")
	tab.Shows("History is not answering", "h2")
	tab.Screenshot("history-down")

	r.isDown.Store(false)
	tab.Press("Try again", "main")
	tab.Shows("Traceback", "#log")

	// A part that fails later leaves the rest of the page as it is.
	r.isDown.Store(true)
	tab.Press("Earlier", "main")
	tab.Shows("recorder", "#logs .error")
	tab.Shows("The job failed", "h2")
	r.isDown.Store(false)
	tab.Press("Try again", "main")
	tab.Shows("Starting attempt 2", "#log")
	assert.Contains(t, tab.Address(), "at=0")
}

func TestHistorySaysThatItIsForbidden(t *testing.T) {
	r := newRecorded(t)
	tab := r.openWith(runPage(r.Failed))
	tab.Shows("You may not read this history", "h2")
	tab.Shows("Secret ray-history", "main")
	tab.Screenshot("history-forbidden")

	tab.Press("History", "main")
	tab.Shows("History", "h1")
	tab.Shows("You may not read this history", "h2")
}
