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
	b := builder(fixture.Replicas(2), fixture.Hosts(2))
	members, total := b.gangSize()
	assert.Equal(t, []any{int64(5), "900m"}, []any{members, total.Cpu().String()}, "a worker's init container asks for 200m")

	b = builder(fixture.Replicas(2), fixture.Autoscaler(""), fixture.History())
	b.Config.HeadSidecarContainers = []corev1.Container{{Name: "logs", Resources: corev1.ResourceRequirements{Limits: fixedResources("1", "1Gi").Limits}}}
	members, total = b.gangSize()
	assert.Equal(t, []any{int64(1), "1650m"}, []any{members, total.Cpu().String()})
}

func TestSchedulersWithoutObjects(t *testing.T) {
	b := builder(fixture.Label(rayv1.LabelGangScheduling, ""), fixture.Label("yunikorn.apache.org/app-id", "a"), fixture.Label(kaiQueue, "q"))
	b.Config.BatchScheduler = config.YuniKorn
	pod := workerPod(b)
	assert.Equal(t, []string{"yunikorn", "a", "small"}, []string{pod.Spec.SchedulerName, pod.Labels["applicationId"], pod.Annotations["yunikorn.apache.org/task-group-name"]})
	assert.JSONEq(t, `[{"name": "headgroup", "minMember": 1, "minResource": {"cpu": "100m", "memory": "512Mi"}},
		{"name": "small", "minMember": 1, "minResource": {"cpu": "200m", "memory": "512Mi"}}]`, pod.Annotations[yuniKornTaskGroups])

	b.Config.BatchScheduler = config.KAI
	pod = headPod(b)
	assert.Equal(t, []string{"kai-scheduler", "q"}, []string{pod.Spec.SchedulerName, pod.Labels[kaiQueue]})
	b.Cluster.Labels[rayv1.LabelBatchScheduler] = "none"
	assert.Empty(t, headPod(b).Spec.SchedulerName)
}
