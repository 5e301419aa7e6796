//go:build browser

package browser

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyserver"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

// withRecorder serves an empty history, with real tickets for the namespace.
func (c *console) withRecorder() *fakehistory.History {
	recorded := fakehistory.New(c.T)
	service := types.NamespacedName{Namespace: c.Namespace, Name: "recorder"} // where users may use services/proxy
	tickets := historyserver.NewTickets(kubernetes.NewForConfigOrDie(adminREST), service)
	require.NoError(c.T, tickets.Issue(c.T.Context(), c.Namespace))
	c.serveService(service.Namespace, service.Name, historyserver.New(recorded.Store, tickets))
	return recorded
}

func (c *console) recordOf(job *rayv1.RayJob, outcome history.Outcome) history.Record {
	require.NoError(c.T, c.Get(job.Name, job))
	return history.Record{Summary: history.Summary{
		Key:     history.Key{Namespace: c.Namespace, ID: history.IDOf(job.Name, job.UID)},
		Kind:    rayv1.KindRayJob,
		Name:    job.Name,
		UID:     job.UID,
		Outcome: outcome,
		Start:   time.Now(),
	}}
}

func TestAJobWhoseClusterIsGoneShowsItsRecordedLog(t *testing.T) {
	c := newConsole(t)
	recorded := c.withRecorder()
	record := c.recordOf(c.putJobInRay(), history.Running)
	record.Attempts = []history.Attempt{{Number: 1, Submission: "train-1", Outcome: history.Running, Start: record.Start}}
	record.AttemptCount = 1
	recorded.Put(record)

	result := &corev1.ConfigMap{
		ObjectMeta: c.Meta(desired.ResultName("j")),
		Data:       map[string]string{"jobId": "train-1", desired.ResultLogKey: desired.ResultLogLost},
	}
	c.Create(result)

	tab := c.open(c.page("rayjobs", "j"))
	tab.Shows("See this run in History", "main")

	recorded.AddFile(record.Key, 1, history.File{Role: history.DriverLog, Name: "driver.log", Submission: "train-1"}, epochs(1, 600))
	tab.Shows("epoch 600 done", "#log")
	assert.Equal(t, epochs(101, 600), tab.Text("#log"))
	tab.Shows("The cluster c has been deleted", "main")
	assert.NotContains(t, tab.Text("main"), "This is the log of attempt")
	tab.Screenshot("job-with-recorded-log")

	// A saved log that was cut short gives way to the history too.
	c.Update(result.Name, result, func() { result.Data[desired.ResultLogKey] = epochs(1, 2) + desired.ResultLogCutShort })
	tab.Lacks("The cluster c has been deleted", "main")
	assert.Equal(t, epochs(101, 600), tab.Text("#log"))

	tab.Press("Read all of it in History", "main")
	tab.Shows("j", ".history h1")
}

func TestARecordedLogNamesAnEarlierAttemptAndHasABoundedSize(t *testing.T) {
	c := newConsole(t)
	recorded := c.withRecorder()
	record := c.recordOf(c.putJobInRay(), history.Running)
	record.Attempts = []history.Attempt{{Number: 1, Submission: "train-1"}, {Number: 2, Submission: "train-2"}}
	record.AttemptCount = 2
	recorded.Put(record)
	log := strings.Repeat(strings.Repeat("x", 999)+"\n", 200) + "the end\n"
	recorded.AddFile(record.Key, 1, history.File{Role: history.DriverLog, Name: "driver.log", Submission: "train-1"}, log)

	tab := c.open(c.page("rayjobs", "j"))

	tab.Shows("This is the log of attempt 1 of 2.", "main")
	tab.Shows("the end", "#log")
	assert.Equal(t, 64<<10, len(tab.Text("#log")))
}

func TestACronJobsPageHasTheRunsThatOnlyHistoryRemembers(t *testing.T) {
	c := newConsole(t)
	recorded := c.withRecorder()
	cron := c.putCronJob("nightly", rayv1.RunFailed)
	deleted := c.putFailedRun(cron, "nightly-1")
	for _, job := range []*rayv1.RayJob{deleted, c.putFailedRun(cron, "nightly-2")} {
		record := c.recordOf(job, history.Failed)
		record.Parent = &history.Parent{Kind: rayv1.KindRayCronJob, Name: cron.Name}
		recorded.Put(record)
	}
	c.Delete(deleted)

	tab := c.open(c.page("raycronjobs", "nightly"))
	tab.Lists(listedNames, "nightly-1", "nightly-2")
	tab.Shows("nightly-1 in history", "tbody")
	tab.Press("nightly-1", "tbody")
	tab.Shows("nightly-1", ".history h1")
}
