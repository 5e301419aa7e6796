//go:build e2e

package e2e

import (
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// proxyProcess prints the id of the process that listens on Serve's port, and how many connections that has.
const proxyProcess = `import ray, psutil
sockets = [s for s in psutil.net_connections("tcp") if s.laddr.port == 8000]
print(next(s.pid for s in sockets if s.status == "LISTEN"), sum(s.status == "ESTABLISHED" for s in sockets))
`

// awaitServeLabel returns how long that took.
func (l lab) awaitServeLabel(pod corev1.Pod, want string) time.Duration {
	l.T.Helper()
	began := time.Now()
	require.EventuallyWithT(l.T, func(t *assert.CollectT) {
		assert.NoError(t, l.Get(pod.Name, &pod))
		assert.Equal(t, want, pod.Labels[rayv1.LabelServe])
	}, l.Patience, 100*time.Millisecond)
	return time.Since(began)
}

func (l lab) awaitClosedPort(address string) {
	l.T.Helper()
	require.Eventually(l.T, func() bool {
		connection, err := (&net.Dialer{}).DialContext(l.T.Context(), "tcp", address)
		if err == nil {
			_ = connection.Close()
		}
		return err != nil
	}, l.Patience, 20*time.Millisecond)
}

func TestHeadWithADeadProxyLeavesTheService(t *testing.T) {
	l := newLab(t, nil)
	l.createService(fixture.OnCluster(fixture.Replicas(0), func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.RayStartParams = nil
	}))
	l.AwaitServing()
	pod := l.Pods(head)[0]

	var process string
	l.Eventually(func(t *assert.CollectT) {
		out, err := l.exec(pod, proxyProcess, "python", "-")
		require.NoError(t, err, out)
		words := strings.Fields(out)
		require.Len(t, words, 2, out)
		process = words[0]
		connections, _ := strconv.Atoi(words[1])
		assert.Positive(t, connections, "the proxy keeps the operator's connection open")
	})
	signal := func(name string) {
		out, err := l.exec(pod, "", "bash", "-c", `kill -s "$0" "$1"`, name, process)
		require.NoError(t, err, out)
	}

	signal("STOP")
	t.Logf("a proxy that hangs is out after %s", l.awaitServeLabel(pod, "false"))
	signal("CONT")
	l.awaitServeLabel(pod, "true")

	signal("KILL")
	killed := time.Now()
	l.awaitClosedPort(net.JoinHostPort(pod.Status.PodIP, "8000"))
	closed := time.Since(killed)
	t.Logf("a killed proxy closes its port after %s, and is out %s later", closed, l.awaitServeLabel(pod, "false"))
	l.awaitServeLabel(pod, "true")
	l.AwaitServing()
}
