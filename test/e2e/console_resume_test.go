//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/test/browser"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestConsoleOfThePluginResumesAClusterAmongManyTabs(t *testing.T) {
	u := user{newLab(t, nil), t.TempDir()}
	u.CreateCluster(headRunsNoTasks, fixture.Token, fixture.Suspend(true))
	_, says := u.background("ui")

	first := browser.Start(t, u.Patience)
	first.Open(says(`Open (\S+)\n`)[1])
	first.Fill("#namespace", u.Namespace+browser.Enter)
	first.Shows("Suspended", "tbody")

	t.Log("six more pages, in tabs and in windows, open without the secret in their address")
	var lists []*browser.Tab
	for _, openAnother := range []func() *browser.Tab{first.NewTab, first.NewWindow} {
		for range 3 {
			tab := openAnother()
			tab.Open(first.Address())
			tab.Shows("Suspended", "tbody")
			lists = append(lists, tab)
		}
	}

	t.Log("resume through to Ready")
	first.Press("c", "tbody")
	first.Shows("Suspended", ".title .badge")
	first.Screenshot("resume-suspended")
	first.Press("Resume", "main")
	first.Press("Resume", "dialog")
	first.Shows("c-head", ".pods")
	first.Screenshot("resume-starting")
	first.Lists(".title .badge", "Ready")
	first.Shows("1 of 1", "dl")
	first.Lists(".finding")
	first.Screenshot("resume-ready")
	for _, tab := range lists {
		tab.Lists("tbody .badge", "Ready")
	}
	u.requireTaskOnWorker()

	t.Log("the dialog names a job that only Ray knows of")
	first.Press("Suspend", "main")
	first.Shows("No job is running on it", "dialog")
	first.Press("Cancel", "dialog")
	u.python(`
from ray.job_submission import JobSubmissionClient
result(JobSubmissionClient().submit_job(entrypoint="sleep 600", submission_id="direct"))`)
	first.Press("Suspend", "main")
	first.Shows("This stops 1 job", "dialog")
	first.Shows("sleep 600", "dialog li")
	first.Screenshot("suspend-running")
	first.Press("Suspend", "dialog")
	first.Lists(".title .badge", "Suspended")
	assert.Empty(t, u.Pods(all))
}
