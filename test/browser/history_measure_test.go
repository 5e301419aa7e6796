//go:build browser

package browser

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/history"
)

// This is a benchmark in the form of a test, since a Tab needs one. It reports times, and judges none.
func TestMeasureALargeRunsPage(t *testing.T) {
	if os.Getenv("MEASURE") == "" {
		t.Skip("set MEASURE=1 to time the page of a run with 1,000 pods, 10,000 tasks and a log of 200 MiB")
	}

	const line = "step 1234567: loss 0.0123, learning rate 0.0001, 512 samples ok\n"
	half := strings.Repeat(line, 100<<20/len(line))
	log := half + "needle\n" + half + "the end\n"
	r := newRecorded(t)
	key := r.addLargeRun()
	r.past.AddFile(key, 1, history.File{Role: history.DriverLog, Name: "driver.log"}, log)

	tab := r.open("#/history")
	tab.Patience = 3 * time.Minute
	tab.Shows("sweep", "tbody")
	measure := func(what string, step func()) {
		start := time.Now()
		step()
		t.Logf("%s: %s", what, time.Since(start).Round(time.Millisecond))
	}

	measure("every section", func() {
		tab.Open(runPage(key) + "?list=tasks")
		tab.Shows("the end", "#log")
		tab.Lacks("Loading…", "main")
	})
	measure("a page of the log", func() {
		tab.Click("#logs .pager button")
		tab.Shows("Bytes 0–", "#logs .pager")
	})
	measure("a search of the log", func() {
		tab.Fill("#log-search", "needle"+Enter)
		tab.Shows("1 line matches", "#log-matches")
	})
	measure("the download", func() {
		_, content := tab.Download("#logs .download button")
		assert.True(t, string(content) == log, "the download is the log")
	})
}
