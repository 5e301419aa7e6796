//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func headAndWorkerOn(headNode, workerNode string) fixture.ServiceEdit {
	return fixture.OnCluster(func(c *rayv1.RayCluster) {
		preferNode(&c.Spec.HeadGroupSpec.Template, headNode)
		preferNode(&c.Spec.WorkerGroupSpecs[0].Template, workerNode)
	})
}

func (l lab) awaitEndpoints(count int32) string {
	l.T.Helper()
	return l.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return status.Reason == "Serving" && status.NumServeEndpoints == count
	}).ActiveServiceStatus.RayClusterName
}

// timedDrain drains a node, and opens it again.
func (l lab) timedDrain(node string) {
	l.T.Helper()
	onNode := l.must("", "get", "pods", "-o", "name", "--field-selector=spec.nodeName="+node)
	began := time.Now()
	l.drain(node)
	l.T.Logf("the drain of %s ended at %s, after %.0f s. It had:\n%s",
		node, time.Now().Format(time.TimeOnly), time.Since(began).Seconds(), onNode)
	l.heal(node)
}

// drainWorkersNode also checks that the only worker handed its replicas over, and did not just run out of time.
func (l lab) drainWorkersNode() {
	l.T.Helper()
	evicted := l.podOn(secondNode)
	log := make(chan string, 1)
	go func() {
		out, _ := l.kubectl("", "logs", "--follow", "--tail=1", evicted.Name)
		log <- out
	}()
	l.timedDrain(secondNode)

	said := <-log
	l.T.Log(said)
	require.Contains(l.T, said, "Serve moves this node's replicas")
	require.Contains(l.T, said, "1 of 1 proxies now close their connections")
	require.NotContains(l.T, said, "stopping with work left")
}

func TestNodesAreDrainedInTurnUnderAService(t *testing.T) {
	l := newLabOfNodes(t)
	l.createService(fixture.Failover, fixture.DeletionDelay(30), headAndWorkerOn(firstNode, secondNode))
	first := l.awaitEndpoints(2)
	fresh := l.startLoad(l.serveURL(), newConnections)
	kept := l.startLoad(l.serveURL(), keptConnections)

	t.Log("the only worker, with every replica, is evicted")
	l.drainWorkersNode()
	assert.Equal(t, first, l.awaitEndpoints(2))

	t.Log("the head and the operator are evicted")
	l.must("", "cordon", secondNode) // so that the whole new cluster is on the third node
	l.timedDrain(firstNode)
	l.heal(secondNode)
	second := l.awaitOnlyCluster()
	assert.NotEqual(t, first, second)

	t.Log("the head, the worker and the operator are evicted together")
	require.Equal(t, thirdNode, l.Pods(head)[0].Spec.NodeName)
	l.timedDrain(thirdNode)
	assert.NotEqual(t, second, l.awaitOnlyCluster())

	assert.Empty(t, fresh.finish("three drains", "a1"))
	assert.Empty(t, kept.finish("three drains, keep-alive", "a1"))
}

func TestNodesDrainTheOnlyEndpointOfASecuredService(t *testing.T) {
	l := newLabOfNodes(t)
	withoutHead := func(s *rayv1.RayService) { s.Spec.ExcludeHeadPodFromServeSvc = true }
	l.createService(fixture.Failover, withoutHead, headAndWorkerOn(firstNode, secondNode), fixture.OnCluster(fixture.TLS, fixture.Token))
	l.awaitEndpoints(1)
	fresh := l.startLoad(l.serveURL(), newConnections)
	kept := l.startLoad(l.serveURL(), keptConnections)

	l.drainWorkersNode()
	assert.Empty(t, fresh.finish("the only endpoint", "a1"))
	assert.Empty(t, kept.finish("the only endpoint, keep-alive", "a1"))
}

// killHeadsNode gives the cluster that served before, and the one that serves afterwards.
func (l lab) killHeadsNode() (before, after string) {
	l.T.Helper()
	before = l.awaitEndpoints(2)
	require.Equal(l.T, secondNode, l.Pods(head)[0].Spec.NodeName)
	url := l.serveURL()

	killed := time.Now()
	l.kill(secondNode)
	seconds := l.sampleUntilServing(url, killed)
	l.T.Logf("Kubernetes marked the node after %.0f s", l.awaitMarkedLost(secondNode).Sub(killed).Seconds())
	l.T.Logf("one request a second from the kill on (. answered, x failed):\n%s", seconds)

	events := l.must("", "events", "--for=rayservice/s")
	l.T.Log(events)
	assert.Contains(l.T, events, "because of the loss of the head")
	return before, l.AwaitServing()
}

func TestNodesLoseTheHeadOfAService(t *testing.T) {
	l := newLabOfNodes(t)
	l.createService(fixture.Failover, headAndWorkerOn(secondNode, thirdNode))
	before, after := l.killHeadsNode()
	t.Logf("%s served before, and %s serves now", before, after)

	t.Log("a suspension does not wait for the node")
	l.EditService(func(s *rayv1.RayService) { s.Spec.Suspend = true })
	l.AwaitServiceReason("SuspendComplete")
}

func TestNodesLoseTheFaultTolerantHeadOfAService(t *testing.T) {
	l := newLabOfNodes(t)
	l.must("", "cordon", secondNode) // Redis must outlive that node
	address, _ := l.startRedis()
	l.heal(secondNode)
	onRedis := fixture.OnCluster(fixture.Redis(address), func(c *rayv1.RayCluster) {
		c.Spec.GcsFaultToleranceOptions.RedisPassword = &rayv1.RedisCredential{Value: redisPassword}
	})
	l.createService(fixture.Failover, onRedis, headAndWorkerOn(secondNode, thirdNode))

	before, after := l.killHeadsNode()
	assert.NotEqual(t, before, after)
}

// sampleUntilServing sends a request each second, until the service has failed over and has answered ten in a row.
func (l lab) sampleUntilServing(url string, since time.Time) string {
	l.T.Helper()
	client := &http.Client{Timeout: 900 * time.Millisecond, Transport: &http.Transport{DisableKeepAlives: true}}
	var marks []byte
	failedOver := false

	for range time.Tick(time.Second) {
		require.Less(l.T, time.Since(since), 2*l.Patience, string(marks))
		if _, err := post(client, url); err != nil {
			marks = append(marks, 'x')
		} else {
			marks = append(marks, '.')
		}

		service := &rayv1.RayService{}
		require.NoError(l.T, l.Get("s", service))
		failedOver = failedOver || hasPending(&service.Status)
		steady := !slices.Contains(marks[max(len(marks)-10, 0):], 'x')
		if failedOver && steady && service.Status.Reason == "Serving" {
			break
		}
	}
	return string(marks)
}
