//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// putJobInRay creates the job "j", which Ray runs as "train-1" on the cluster "c".
func (c *console) putJobInRay() *rayv1.RayJob {
	job := fixture.Job(rayv1.HTTPMode, "python train.py")
	job.Status = rayv1.RayJobStatus{
		ObservedGeneration:  1,
		JobID:               "train-1",
		RayClusterName:      "c",
		JobStatus:           "RUNNING",
		JobDeploymentStatus: rayv1.JobRunning,
	}
	c.put(job)
	return job
}

// openLiveLog shows the page of a running job, and gives a function that prints to its log.
func (c *console) openLiveLog() (*Tab, func(text string)) {
	c.put(fixture.Cluster(isReady))
	c.putJobInRay()
	jobs := &fake.Jobs{Duration: time.Hour}
	jobs.SubmitEntrypoint("train-1", "python train.py")
	c.serveService(c.Namespace, "c-head-svc", jobs)
	return c.open(c.page("rayjobs", "j")), func(text string) { jobs.Print("train-1", text) }
}

func epochs(first, last int) string {
	var lines strings.Builder
	for epoch := first; epoch <= last; epoch++ {
		fmt.Fprintf(&lines, "epoch %d done\n", epoch)
	}
	return lines.String()
}

func TestAMissingLogIsExplained(t *testing.T) {
	c := newConsole(t)
	job := c.putJobInRay()
	tab := c.open(c.page("rayjobs", "j"))
	explains := func(why string) {
		t.Helper()
		tab.Shows(why, ".note")
		tab.Lists(".error")
	}
	explains("The cluster c has been deleted")

	cluster := fixture.Cluster(fixture.Suspend(true), withReadyCondition(metav1.ConditionFalse, "Suspended"))
	c.put(cluster)
	explains("The cluster c is suspended")
	tab.Screenshot("job-on-suspended-cluster")

	c.setStatus(cluster, func() { withReadyCondition(metav1.ConditionFalse, "Starting")(cluster) })
	explains("The head of the cluster c is not ready")

	c.setStatus(cluster, func() {
		isReady(cluster)
		head := cluster.Status.Conditions[0]
		head.Type = rayv1.ConditionHeadPodReady
		cluster.Status.Conditions = append(cluster.Status.Conditions, head)
	})
	explains("Ray on the cluster c does not give the log now")

	c.serveService(c.Namespace, "c-head-svc", &fake.Jobs{})
	explains("no longer knows this job")

	c.setStatus(job, func() { job.Status = rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobSuspended} })
	explains("The job is suspended")
}

func TestNewLogLinesKeepTheSelection(t *testing.T) {
	tab, printLog := newConsole(t).openLiveLog()
	printLog(epochs(1, 300))
	tab.Shows("epoch 300 done", "#log")
	selectText(tab, "#log", "epoch 2 done")

	// The selected line is no longer among the last 500.
	printLog(epochs(301, 600))
	tab.Shows("epoch 600 done", "#log")
	assert.Equal(t, "epoch 2 done", selectedText(tab))
	assert.Contains(t, tab.Text("#log"), epochs(1, 600))

	// These lines do not join those that are shown.
	printLog(epochs(601, 1200))
	tab.Shows("Paused while you have text selected", "main")
	assert.Equal(t, "epoch 2 done", selectedText(tab))

	tab.Click("h1")
	tab.Shows("epoch 1200 done", "#log")
	assert.Equal(t, epochs(701, 1200), tab.Text("#log"))
}

func TestAFailedRefreshLeavesTheLog(t *testing.T) {
	c := newConsole(t)
	tab, printLog := c.openLiveLog()
	printLog("\x1b[32m10%\x1b[0m\r20%\r\n")
	tab.Shows("10%\n20%\n", "#log")

	c.intercept("GET /console/namespaces/"+c.Namespace+"/rayjobs/j/log", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	tab.Shows("503", ".error")
	assert.Contains(t, tab.Text("#log"), "20%")
}
