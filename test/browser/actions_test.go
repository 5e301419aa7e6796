//go:build browser

package browser

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// clusterActions has the method that each of a cluster's actions sends.
var clusterActions = map[string]string{"Scale": "PATCH", "Suspend": "PATCH", "Resume": "PATCH", "Delete": "DELETE"}

// path gives the API's path of a kind's objects in the namespace.
func (c *console) path(plural string) string {
	return "/apis/ray.io/v1/namespaces/" + c.Namespace + "/" + plural
}

// prepareAction makes the cluster c anew, and leaves an action's dialog ready to be confirmed.
func (c *console) prepareAction(tab *Tab, verb string) *rayv1.RayCluster {
	cluster := fixture.Cluster(fixture.Suspend(verb == "Resume"))
	c.put(cluster)
	tab.Reload()
	tab.Press(verb, "main")
	if verb == "Scale" {
		tab.Fill("dialog input", "3")
	}
	return cluster
}

// replaceByNamesake may be called from a server's goroutine.
func (c *console) replaceByNamesake(cluster *rayv1.RayCluster) {
	namesake := fixture.Cluster(isReady)
	namesake.Namespace = c.Namespace
	namesake.Spec = cluster.Spec
	assert.NoError(c.T, admin.Delete(c.T.Context(), cluster))
	assert.NoError(c.T, admin.Create(c.T.Context(), namesake))
	isReady(namesake)
	assert.NoError(c.T, admin.Status().Update(c.T.Context(), namesake))
}

func TestNoActionHitsANamesake(t *testing.T) {
	for verb, method := range clusterActions {
		t.Run(verb, func(t *testing.T) {
			c := newConsole(t)
			tab := c.open(c.page("rayclusters", "c"))
			isRefused := func() {
				tab.Press(verb, "dialog")
				tab.Shows("another cluster has taken its name", "dialog .error")
				namesake := c.Cluster()
				assert.EqualValues(t, 1, namesake.Generation)
				c.Delete(namesake)
			}

			t.Log("replaced while the dialog is open")
			c.replaceByNamesake(c.prepareAction(tab, verb))
			tab.Shows("Ready", ".title")
			isRefused()

			t.Log("replaced while the request is on its way")
			cluster := c.prepareAction(tab, verb)
			c.intercept(method+" "+c.path("rayclusters")+"/c", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				c.replaceByNamesake(cluster)
				server.ServeHTTP(w, r)
			})
			isRefused()
		})
	}
}

func TestAnActionOnADeletedObjectSaysSo(t *testing.T) {
	c := newConsole(t)
	tab := c.open(c.page("rayclusters", "c"))
	for verb := range clusterActions {
		c.Delete(c.prepareAction(tab, verb))
		tab.Shows("There is no cluster of this name", "main")
		tab.Press(verb, "dialog")
		tab.Shows("The cluster c has been deleted", "dialog .error")
	}
}

func TestSuspendAndResume(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster())
	tab := c.open(c.page("rayclusters", "c"))

	tab.Press("Suspend", "main")
	tab.confirm("Suspend")
	assert.True(t, *c.Cluster().Spec.Suspend)

	tab.Press("Resume", "main")
	tab.Screenshot("resume")
	tab.confirm("Resume")
	assert.False(t, *c.Cluster().Spec.Suspend)
	assert.Empty(t, tab.Texts(".cancelled"))
}

func TestAJobThatHasEndedMeanwhileIsNotSuspended(t *testing.T) {
	c := newConsole(t)
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.Spec.ShutdownAfterJobFinishes = true
	c.put(job)
	tab := c.open(c.page("rayjobs", "j"))
	tab.Press("Suspend", "main")

	c.setStatus(job, func() { job.Status.EndTime = new(metav1.Now()) })
	tab.Press("Suspend", "dialog")
	tab.Shows("The job has ended", "dialog .error")
	require.NoError(t, c.Get("j", job))
	assert.False(t, job.Spec.Suspend)
}

// hold keeps a route's request from the server. It gives a wait for its arrival, and one for the browser to drop it.
func (c *console) hold(route string) (awaitArrival, awaitDrop func()) {
	arrived := make(chan struct{}, 1)
	dropped := make(chan struct{}, 1)
	c.intercept(route, func(_ http.ResponseWriter, request *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, request.Body)
		arrived <- struct{}{}
		<-request.Context().Done()
		dropped <- struct{}{}
	})

	await := func(signal chan struct{}, what string) func() {
		return func() { c.Eventually(func(t *assert.CollectT) { assert.NotEmpty(t, signal, what) }) }
	}
	return await(arrived, "the request has not come"), await(dropped, "the request goes on")
}

func TestCancelStopsARequestUnderWay(t *testing.T) {
	c := newConsole(t)
	tab := c.open(c.page("rayclusters", "c"))
	for verb, method := range clusterActions {
		cluster := c.prepareAction(tab, verb)
		awaitArrival, awaitDrop := c.hold(method + " " + c.path("rayclusters") + "/c")
		tab.Press(verb, "dialog")
		awaitArrival()

		tab.Press("Cancel", "dialog")
		awaitDrop()
		tab.Shows("it may still have taken effect", "main")
		tab.Screenshot("cancelled")
		c.Delete(cluster)
	}
}

func TestEscapeStopsTheSubmissionOfAJob(t *testing.T) {
	c := newConsole(t)
	awaitArrival, awaitDrop := c.hold("POST /console/namespaces/" + c.Namespace + "/jobform")
	tab := c.open("#/rayjobs")
	tab.Press("Submit a job", "main")
	tab.Fill("#job-entrypoint", "true")
	tab.Press("Submit", "dialog")
	awaitArrival()

	tab.Type("#job-entrypoint", Escape)
	awaitDrop()
	tab.Shows("Jobs", "h1")
}
