package rayservice

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestOnlyALargeServicesWorkersWaitForAReconcile(t *testing.T) {
	head := &corev1.Pod{}
	head.Labels = map[string]string{rayv1.LabelNodeType: rayv1.NodeTypeHead}
	status := &rayv1.RayServiceStatus{}

	status.ActiveServiceStatus.RayClusterStatus.WorkerGroups = []rayv1.WorkerGroupStatus{{Replicas: 200, DesiredReplicas: 9000}}
	assert.Zero(t, delayFor(&corev1.Pod{}, status))

	status.PendingServiceStatus.RayClusterStatus.WorkerGroups = []rayv1.WorkerGroupStatus{{Replicas: 3800}}
	assert.Equal(t, time.Second, delayFor(&corev1.Pod{}, status))
	assert.Equal(t, time.Second, delayFor(&discoveryv1.EndpointSlice{}, status))
	assert.Zero(t, delayFor(head, status))
}
