//go:build browser

package browser

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/historyapi"
)

// awkwardLog has several pages of lines, and then a line of three-byte characters that is longer than two pages.
func awkwardLog() string {
	var log strings.Builder
	for step := range 8000 {
		fmt.Fprintf(&log, "step %d: loss (é) fell\n", step)
	}
	log.WriteString(strings.Repeat("語", 50000) + "needle" + strings.Repeat("語", 10000) + "\n")
	log.WriteString("the end, with no line break")
	return log.String()
}

// readsPages presses a button of the log for as long as it can, and gives the text of each page.
func (tab *Tab) readsPages(button string) []string {
	var pages []string
	for {
		pages = append(pages, tab.Evaluate(`return document.querySelector("#log").textContent`).(string))
		if slices.Contains(tab.Texts("#logs button:disabled"), button) {
			return pages
		}

		extent := tab.Text("#logs .pager .note")
		tab.Press(button, "main")
		tab.Until(func() error {
			if tab.Text("#logs .pager .note") == extent {
				return errors.New("the page has not turned")
			}
			return nil
		})
	}
}

func TestALogsPagesAddUpToTheLog(t *testing.T) {
	r := newRecorded(t)
	log := awkwardLog()
	tab := r.open(runPage(r.addRunWithLog(log)))
	tab.Shows("the end, with no line break", "#log")

	backwards := tab.readsPages("Earlier")
	slices.Reverse(backwards)
	assert.Greater(t, len(backwards), 4)
	assert.True(t, strings.Join(backwards, "") == log, "the pages, read from the end")

	tab.Reload()
	tab.Shows("step 0:", "#log")
	assert.True(t, strings.Join(tab.readsPages("Later"), "") == log, "the pages, read from the start")

	name, content := tab.Download("#logs .download button")
	assert.Equal(t, "driver.log", name)
	assert.True(t, string(content) == log, "the download")
}

func TestASearchLeadsToAnyLineOfALog(t *testing.T) {
	r := newRecorded(t)
	tab := r.open(runPage(r.addRunWithLog(awkwardLog())))

	tab.Fill("#log-search", "LOSS (")
	tab.Shows("8,000 lines match. These are the first 200.", "#log-matches")
	tab.Fill("#log-search", "step 400")
	tab.Shows("11 lines match.", "#log-matches")
	tab.Click("#log-matches li:nth-child(3) button")
	tab.Shows("step 4001: loss (é) fell", ".found-line")
	tab.Reload()
	tab.Shows("step 4001: loss (é) fell", ".found-line")
	tab.Screenshot("history-log-search")

	tab.Fill("#log-search", "needle")
	tab.Shows("1 line matches.", "#log-matches")
	tab.Click("#log-matches button")
	tab.Lists(".found-line mark", "needle")
	assert.NotContains(t, tab.Text("#log"), "\uFFFD")

	tab.Fill("#log-search", "absent")
	tab.Shows("No line of this log has that text.", "#log-matches")
	tab.Lists("#log mark")
}

func TestADownloadThatBreaksOffIsNotSaved(t *testing.T) {
	r := newRecorded(t)
	key := r.addRunWithLog("all of it\n")
	tab := r.open(runPage(key))
	tab.Shows("all of it", "#log")

	route := fmt.Sprintf("GET /history/%s/%s/attempts/1/files/1", key.Namespace, key.ID)
	r.intercept(route, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set(historyapi.SizeHeader, "10")
		_, _ = w.Write([]byte("all"))
	})
	tab.Press("Download", "main")
	tab.Shows("driver.log was not downloaded: the transfer broke off after 3 B of 10 B.", "#logs .error")
}
