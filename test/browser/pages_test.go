//go:build browser

package browser

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// listedNames selects the names in a list of objects.
const listedNames = "td:first-child a"

// withReadyCondition gives a cluster the status that the operator writes for a reason.
func withReadyCondition(status metav1.ConditionStatus, reason string) fixture.Edit {
	return func(cluster *rayv1.RayCluster) {
		cluster.Status.Conditions = []metav1.Condition{
			{Type: rayv1.ConditionReady, Status: status, Reason: reason, LastTransitionTime: metav1.Now()},
		}
	}
}

var isReady = withReadyCondition(metav1.ConditionTrue, "AllPodsReady")

func TestAListFollowsItsObjects(t *testing.T) {
	c := newConsole(t)
	cluster := fixture.Cluster()
	c.put(cluster)

	tab := c.open("#/rayclusters")
	tab.Lists(listedNames, "c")
	tab.Shows("New", "tbody")
	c.setStatus(cluster, func() { isReady(cluster) })
	tab.Shows("Ready", "tbody")
	tab.Screenshot("list")

	c.Delete(cluster)
	tab.Shows("No clusters here", "main")
}

func TestAJobsPageShowsItsLiveLog(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster(isReady))
	job := fixture.Job(rayv1.HTTPMode, "python train.py")
	job.Status = rayv1.RayJobStatus{
		JobID:               "train-1",
		RayClusterName:      "c",
		JobStatus:           "RUNNING",
		JobDeploymentStatus: "Running",
	}
	c.put(job)

	jobs := &fake.Jobs{Duration: time.Hour}
	jobs.SubmitEntrypoint("train-1", "python train.py")
	jobs.Print("train-1", "epoch 1\n")
	c.serveService(c.Namespace, "c-head-svc", jobs)

	tab := c.open(c.page("rayjobs", job.Name))
	tab.Shows("epoch 1", "#log")
}
