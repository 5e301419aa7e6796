//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

const runningNames = "dialog li > :first-child"

func withHead(cluster *rayv1.RayCluster) { cluster.Status.Head.PodIP = "127.0.0.9" }

// jobOn is a job that runs on an existing cluster. Its ID in Ray is its name and "-1".
func jobOn(cluster, name string) *rayv1.RayJob {
	return &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{rayv1.AnnotationOwner: "bob"}},
		Spec:       rayv1.RayJobSpec{Entrypoint: "true", ClusterSelector: map[string]string{rayv1.LabelCluster: cluster}},
		Status: rayv1.RayJobStatus{
			JobID:               name + "-1",
			RayClusterName:      cluster,
			JobStatus:           "RUNNING",
			JobDeploymentStatus: rayv1.JobRunning,
		},
	}
}

func TestAClustersDialogsNameItsRunningJobs(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster(isReady, withHead))
	c.put(jobOn("c", "train"))
	c.put(jobOn("other", "elsewhere"))
	ended := jobOn("c", "ended")
	ended.Status.JobDeploymentStatus = rayv1.JobComplete
	c.put(ended)

	head := &fake.Jobs{Duration: time.Hour}
	head.Submit("train-1")
	head.SubmitEntrypoint("raysubmit_direct", "python tune.py --note '<b>x</b>'")
	head.Submit("raysubmit_stopped")
	head.Stop("raysubmit_stopped")
	c.serveService(c.Namespace, "c-head-svc", head)

	tab := c.open(c.page("rayclusters", "c"))
	for _, verb := range []string{"Suspend", "Delete"} {
		tab.Press(verb, "main")
		tab.Shows("This stops 2 jobs", "dialog")
		tab.Lists(runningNames, "train", "raysubmit_direct")
		tab.Shows("bob", "dialog li")
		tab.Shows("'<b>x</b>'", "dialog li")
		tab.Screenshot("running-jobs-" + verb)
		tab.Press("Cancel", "dialog")
	}

	head.Stop("train-1")
	head.Stop("raysubmit_direct")
	c.Delete(&rayv1.RayJob{ObjectMeta: c.Meta("train")})
	tab.Press("Delete", "main")
	tab.Shows("No job is running on it", "dialog")
}

func TestADialogSaysWhenRayCannotBeAskedForItsJobs(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster(isReady, withHead))
	c.serveService(c.Namespace, "c-head-svc", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))

	tab := c.open(c.page("rayclusters", "c"))
	tab.Press("Suspend", "main")
	tab.Shows("Jobs that were submitted straight to Ray could not be checked", "dialog")
	assert.NotContains(t, tab.Text("dialog"), "No job is running")
	tab.Screenshot("running-jobs-unknown")
	tab.confirm("Suspend")
}

func TestADialogNamesTheRightToAskRayForItsJobs(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster(isReady, withHead))
	c.put(jobOn("c", "train"))
	c.serveService(c.Namespace, "c-head-svc", &fake.Jobs{})

	tab := c.browse(c.serveShared() + "/" + c.page("rayclusters", "c"))
	tab.SignIn(c.userWith("alice", rbacv1.PolicyRule{APIGroups: []string{"ray.io"}, Resources: []string{"*"}, Verbs: []string{"*"}}))
	tab.Press("Delete", "main")
	tab.Lists(runningNames, "train")
	tab.Shows("You may not get services/proxy", "dialog")
}

func TestADialogCountsTheJobsThatItCannotName(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster(isReady, withHead))
	head := &fake.Jobs{Duration: time.Hour}
	for number := range 600 {
		head.SubmitEntrypoint(fmt.Sprint("trial-", number), "python tune.py"+strings.Repeat(" --flag", 100))
	}
	c.serveService(c.Namespace, "c-head-svc", head)

	tab := c.open(c.page("rayclusters", "c"))
	tab.Press("Suspend", "main")
	tab.Shows("This stops 600 jobs", "dialog")
	tab.Shows("and 592 more", "dialog")
	tab.Screenshot("running-jobs-many")
}

func TestOtherKindsDialogsNameTheirRunningJobs(t *testing.T) {
	c := newConsole(t)
	c.put(jobOn("shared", "train"))
	c.put(jobOn("shared", "neighbour"))
	c.put(jobOn("s-1", "batch"))
	service := fixture.Service()
	service.Status.ActiveServiceStatus.RayClusterName = "s-1"
	c.put(service)
	c.put(&rayv1.RayCronJob{
		ObjectMeta: c.Meta("nightly"),
		Spec:       rayv1.RayCronJobSpec{Schedule: "0 3 * * *", JobTemplate: jobOn("shared", "").Spec},
		Status:     rayv1.RayCronJobStatus{Active: []corev1.ObjectReference{{Name: "train"}}},
	})

	tab := c.open("#/rayjobs")
	for _, test := range []struct{ plural, name, verb, says, job string }{
		{"rayjobs", "train", "Delete", "This stops 1 job", "train"},
		{"rayservices", service.Name, "Suspend", "This stops 1 job", "batch"},
		{"raycronjobs", "nightly", "Delete", "This stops 1 job", "train"},
		{"raycronjobs", "nightly", "Suspend", "1 job goes on", "train"},
	} {
		tab.Open(c.page(test.plural, test.name))
		tab.Shows(test.name, "h1")
		tab.Press(test.verb, "main")
		tab.Shows(test.says, "dialog")
		tab.Lists(runningNames, test.job)
		tab.Press("Cancel", "dialog")
	}
}
