package desired

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestGangSizeCountsEveryContainer(t *testing.T) {
	members, total := builder(fixture.Replicas(2), fixture.Hosts(2)).gangSize()
	assert.Equal(t, int64(5), members)
	assert.Equal(t, "900m", total.Cpu().String(), "a worker's init container asks for 200m")

	b := builder(fixture.Replicas(2), fixture.Autoscaler(""), fixture.History())
	b.Config.HeadSidecarContainers = []corev1.Container{
		{Name: "logs", Resources: corev1.ResourceRequirements{Limits: amounts("1", "1Gi")}},
	}
	members, total = b.gangSize()
	assert.Equal(t, int64(1), members)
	assert.Equal(t, "1650m", total.Cpu().String())
}

func TestSchedulersWithoutObjects(t *testing.T) {
	b := builder(
		fixture.Label(rayv1.LabelGangScheduling, ""),
		fixture.Label("yunikorn.apache.org/app-id", "a"),
		fixture.Label(kaiQueue, "q"),
	)
	b.Config.BatchScheduler = config.YuniKorn
	pod := workerPod(b)
	assert.Equal(t, "yunikorn", pod.Spec.SchedulerName)
	assert.Equal(t, "a", pod.Labels["applicationId"])
	assert.Equal(t, "small", pod.Annotations["yunikorn.apache.org/task-group-name"])
	assert.JSONEq(t, `[
		{"name": "headgroup", "minMember": 1, "minResource": {"cpu": "100m", "memory": "512Mi"}},
		{"name": "small", "minMember": 1, "minResource": {"cpu": "200m", "memory": "512Mi"}}
	]`, pod.Annotations[yuniKornTaskGroups])

	b.Config.BatchScheduler = config.KAI
	pod = headPod(b)
	assert.Equal(t, "kai-scheduler", pod.Spec.SchedulerName)
	assert.Equal(t, "q", pod.Labels[kaiQueue])

	b.Cluster.Labels[rayv1.LabelBatchScheduler] = "none"
	assert.Empty(t, headPod(b).Spec.SchedulerName)
}
