//go:build browser

package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func runningShop(cluster, application, deployment, message string) rayv1.ServeClusterStatus {
	return rayv1.ServeClusterStatus{
		RayClusterName: cluster,
		ApplicationStatuses: map[string]rayv1.ApplicationStatus{"shop": {
			Status:                  application,
			ServeDeploymentStatuses: map[string]rayv1.ServeDeploymentStatus{"Cart": {Status: deployment, Message: message}},
		}},
	}
}

func TestAServiceShowsTheApplicationsOfEachCluster(t *testing.T) {
	c := newConsole(t)
	service := fixture.Service()
	service.Status.ObservedGeneration = 1
	service.Status.Reason = "Deploying"
	service.Status.PendingServiceStatus = runningShop("s-first", "DEPLOYING", "UPDATING", "")
	c.put(service)

	tab := c.open(c.page("rayservices", "s"))
	tab.Shows("DEPLOYING", "main")
	tab.Lists(".applications .badge.waiting", "DEPLOYING", "UPDATING")
	assert.NotContains(t, tab.Text("dl"), "Next cluster")

	c.setStatus(service, func() {
		service.Status.ActiveServiceStatus = runningShop("s-first", "RUNNING", "HEALTHY", "")
		service.Status.PendingServiceStatus = runningShop("s-second", "DEPLOY_FAILED", "DEPLOY_FAILED", "It failed:\n"+traceback)
	})
	tab.Lists(".applications .badge.ok", "RUNNING", "HEALTHY")
	tab.Lists(".applications .badge.broken", "DEPLOY_FAILED", "DEPLOY_FAILED")
	tab.Shows("On the next cluster", "main")
	tab.Shows(traceback, ".applications")
	tab.Screenshot("service-with-two-clusters")
}
